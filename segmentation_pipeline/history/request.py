"""What is asked of one run."""

import datetime as dt
from dataclasses import dataclass, field
from typing import Literal

from segmentation_pipeline.ingest.sources.origin import Origin
from segmentation_pipeline.settings import Overrides

# Which settings a published snapshot is redone with. To restate is to use today's, and also to
# take over the options of the snapshot before.
Mode = Literal["today", "as_published", "restate"]


@dataclass(frozen=True)
class Request:
    date: dt.date
    origin: Origin
    mode: Mode = "today"
    options: Overrides = field(default_factory=dict)
    refit: bool = False
    accepted_digest: str | None = None  # the content that --accept-changes was given for
