"""What the ways of writing one customer's id have in common."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

PRIME = 2**31 - 1
_ODD, _LOT_BYTES = np.uint64(0x9E3779B97F4A7C15), 64


def plain_ids(ids: pa.Array, anywhere: bool = False) -> pa.Array:
    """Without letter case, leading zeros and a `.0` that shows at the top or anywhere."""
    if pc.any(pc.match_substring_regex(ids if anywhere else ids[:1000], r"[.,]0+$")).as_py():
        ids = pc.replace_substring_regex(ids, r"^(\d+)[.,]0+$", r"\1")
    return pc.utf8_ltrim(pc.utf8_lower(ids), "0")


def lots(ids: pa.Array) -> np.ndarray:
    """A number below `PRIME` for each id. Unlike DuckDB's hash it is the same in every release."""
    ends = pc.binary_slice(ids.cast(pa.large_binary()), -_LOT_BYTES, 2**30).view(pa.large_string())
    words = -(-(pc.max(pc.binary_length(ends)).as_py() or 1) // 8)
    padded = pc.ascii_rpad(ends, 8 * words, "\0").buffers()[2]
    matrix = np.frombuffer(padded or b"", "<u8", len(ids) * words).reshape(-1, words)
    return (matrix @ _ODD ** np.arange(1, words + 1, dtype=np.uint64) % PRIME).astype(np.int32)
