"""From a request to the settings and the customers of its run, be that a draft or not."""

from segmentation_pipeline.customers import CustomerFile
from segmentation_pipeline.history.options import known_columns, source_for, with_orders
from segmentation_pipeline.history.relatives import Relatives
from segmentation_pipeline.history.request import Request
from segmentation_pipeline.ingest.forgotten import without_forgotten
from segmentation_pipeline.ingest.reading import read_customers
from segmentation_pipeline.settings import Settings
from segmentation_pipeline.storage.ledger import Ledger
from segmentation_pipeline.storage.source import Source
from segmentation_pipeline.storage.store import Store


def settle(request: Request, today: Settings, store: Store, run: str) -> tuple[Source, Relatives]:
    """The settings that hold for it, and the snapshots that it starts from."""
    kin, digest = Relatives.of(store, request.date, request.refit), request.origin.digest()
    return source_for(request, digest, today, kin, Ledger.load(store), run), kin


def read_request(
    request: Request, source: Source, kin: Relatives, store: Store
) -> tuple[CustomerFile, Source]:
    """With the source as it stands once an order list has been read."""
    known, own = known_columns(request, source, kin, store), kin.own_source
    learn = source.purpose != "rebuild" or bool(own and own.orders)
    file = read_customers(request.origin, request.date, source.settings, known, learn)
    if file.orders:
        source = with_orders(source, file.orders.span, request, own)
    return without_forgotten(file, store), source
