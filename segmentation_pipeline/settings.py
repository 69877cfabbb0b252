"""Every setting, its default, and how a settings file and command-line options combine."""

import tomllib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from segmentation_pipeline.errors import InputError, suggest
from segmentation_pipeline.spelling import name_key
from segmentation_pipeline.urls import anchored, is_database, require_no_password

DEFAULT_FILE = Path("segmentation.toml")
MAX_K = 100  # far past what anyone can act on, and it keeps labels within a byte
READS = ("table", "query")  # to give one is to lift the other
AUTO = "auto"  # in place of a pin

Init = Literal["auto", "huang", "cao", "k-means++"]
Every = Literal["week", "month", "quarter"]
Overrides = Mapping[str, Mapping[str, Any]]  # section -> key -> value, as in the file


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _keys_are_known(cls, given: Any) -> Any:
        for key in given if isinstance(given, Mapping) else ():
            if key not in cls.model_fields:
                raise ValueError(f'unknown key "{key}". {suggest(key, cls.model_fields)}')
        return given


class Input(Section):
    path: str = "data/raw"
    encoding: str | None = None
    sheet: str | None = None
    date_order: Literal["dmy", "mdy"] | None = None
    decimal: Literal[".", ","] | None = None
    table: str | None = None
    query: str | None = None
    where: str | None = None

    @property
    def condition(self) -> str | None:
        """`true` lifts a remembered one."""
        return None if (self.where or "").strip().casefold() in ("", "true") else self.where

    @field_validator("path")
    @classmethod
    def _holds_no_password(cls, path: str) -> str:
        if is_database(path):
            require_no_password(path)
        return path


class Orders(Section):
    date: str | None = None  # to name it is to say that the input is an order list
    amount: str | None = None
    quantity: str | None = None
    price: str | None = None
    order: str | None = None
    every: Every | None = None
    horizon_days: int = Field(default=90, ge=1, le=3_660)


class Output(Section):
    path: str = "data/output"


class Columns(Section):
    id: str | None = None
    outcomes: tuple[str, ...] = ()
    descriptors: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    numeric: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    dates: tuple[str, ...] = ()
    lists: tuple[str, ...] = ()
    ordinal: dict[str, tuple[str, ...]] = {}
    missing: dict[str, tuple[float | str, ...]] = {}
    value: str | None = None

    @field_validator("ordinal", mode="before")
    @classmethod
    def _levels_as_text(cls, given: Any) -> Any:
        if not isinstance(given, dict) or not all(
            isinstance(v, list | tuple) for v in given.values()
        ):
            return given
        return {name: [str(level) for level in levels] for name, levels in given.items()}

    def lists_by_name(self) -> dict[str, tuple[str, ...]]:
        """The keys that give each column a role or a kind, by its `name_key`."""
        found: dict[str, tuple[str, ...]] = {}
        for key, names in (each for each in self if each[0] not in ("missing", "value")):
            for name in [names] if isinstance(names, str) else names or ():
                found[name_key(name)] = (*found.get(name_key(name), ()), key)
        return found

    def said_of(self, name: str) -> tuple[object, ...]:
        """All that is set for one column."""
        key, tables = name_key(name), (self.ordinal, self.missing)
        values = [[v for given, v in table.items() if name_key(given) == key] for table in tables]
        return self.lists_by_name().get(key), *values


class FeatureSettings(Section):
    scale: Literal["auto", "standard", "minmax", "none"] = "auto"
    prune: bool = True
    weights: dict[str, Annotated[float, Field(ge=0.001, le=1_000)]] = {}


class KModesOptions(Section):
    init: Init = "auto"


class KPrototypesOptions(KModesOptions):
    gamma: float | None = Field(default=None, ge=0)


class DbscanOptions(Section):
    eps: float | None = Field(default=None, gt=0)
    min_samples: int | None = Field(default=None, ge=1)


class SweepSettings(Section):
    algorithms: tuple[str, ...] | None = Field(default=None, min_length=1)  # None: all
    k_min: int = Field(default=2, ge=2, le=MAX_K)
    k_max: int = Field(default=11, ge=2, le=MAX_K)
    starts: int = Field(default=30, ge=1, le=100_000)
    seed: int = Field(default=0, ge=0, lt=2**31)
    kmodes: KModesOptions = KModesOptions()
    kprototypes: KPrototypesOptions = KPrototypesOptions()
    dbscan: DbscanOptions = DbscanOptions()

    @model_validator(mode="after")
    def _range_is_not_empty(self) -> Self:
        if self.k_min > self.k_max:
            raise ValueError(f"k_min ({self.k_min}) is above k_max ({self.k_max}).")
        return self


class Select(Section):
    algorithm: str | None = None
    k: int | None = Field(default=None, ge=2, le=MAX_K)

    @field_validator("k", mode="wrap")
    @classmethod
    def _or_auto(cls, k: Any, as_number: Callable[[Any], Any]) -> Any:
        """`auto` lifts a remembered pin, and is gone by the time that a run has its settings."""
        return k if k == AUTO else as_number(k)


class Quality(Section):
    suite: str | None = Field(default=None, min_length=1)  # a Great Expectations suite, as JSON


class History(Section):
    refit: Literal["auto", "always", "never"] = "auto"
    accept_changes: bool = False


class Schedule(Section):
    cron: str = "0 6 * * *"


class Execution(Section):
    broker: str | None = None  # a Redis URL; setting it runs the steps on Celery workers


class Settings(Section):
    input: Input = Input()
    output: Output = Output()
    orders: Orders = Orders()
    columns: Columns = Columns()
    features: FeatureSettings = FeatureSettings()
    sweep: SweepSettings = SweepSettings()
    select: Select = Select()
    quality: Quality = Quality()
    history: History = History()
    names: dict[int, str] = {}
    schedule: Schedule = Schedule()
    execution: Execution = Execution()

    @property
    def reading(self) -> str:
        """All that shapes the lines of an order list, as one text."""
        unused = {
            "input": {"path", "where"},
            "columns": {"value"},
            "orders": {"every", "horizon_days"},
        }
        return self.model_dump_json(include={"input", "orders", "columns"}, exclude=unused)

    def without_auto(self) -> "Settings":
        return self.override({"select": {key: None for key, pin in self.select if pin == AUTO}})

    def override(self, overrides: Overrides) -> "Settings":
        """These settings with command-line options laid over them."""
        merged = self.model_dump(warnings=False)
        if roles := overrides.get("columns"):
            merged["columns"] = _reassign(merged["columns"], roles)
        if not {*READS}.isdisjoint(overrides.get("input", ())):
            merged["input"] |= dict.fromkeys(READS)
        for section, values in overrides.items():
            if section != "columns":
                merged[section] |= values
        return _validate(merged, "the options")


def settings_from(given: Mapping[str, Any] | str | Path | Settings | None) -> Settings:
    """From a file, or a dict laid out like one."""
    if isinstance(given, Mapping):
        return _validate(given, "the settings")
    return given if isinstance(given, Settings) else load_settings(Path(given) if given else None)


def load_settings(file: Path | None = None) -> Settings:
    """The settings in `file`, else in `segmentation.toml` where it exists, else the defaults."""
    if file is None and not DEFAULT_FILE.exists():
        return Settings()
    file = file or DEFAULT_FILE
    try:
        given = tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"cannot read {file}: {error.strerror}. Check --config.") from error
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{file} is not valid TOML in UTF-8: {error}.") from error
    settings = _validate(given, str(file))
    beside_file = {
        section: {"path": str(file.parent / Path(path).expanduser())}
        for section in ("input", "output")
        if (path := given.get(section, {}).get("path")) and "://" not in path
    }
    if is_database(settings.input.path):
        beside_file["input"] = {"path": anchored(settings.input.path, file.parent)}
    if (suite := settings.quality.suite) and "://" not in suite:
        # Absolute, since a snapshot is redone with its stored settings, from any folder.
        beside_file["quality"] = {"suite": str(file.absolute().parent / Path(suite).expanduser())}
    return settings.override(beside_file)


def _reassign(listed: dict[str, Any], options: Mapping[str, Any]) -> dict[str, Any]:
    """Add the roles given as options, taking those columns out of the role the file gave them."""
    given = Columns.model_validate(options).lists_by_name()
    roles = {
        role: [*(n for n in listed[role] if name_key(n) not in given), *options.get(role, ())]
        for role in ("outcomes", "descriptors", "ignore")
    }
    kept_id = None if name_key(listed["id"] or "") in given else listed["id"]
    return (
        listed
        | roles
        | {"id": options.get("id", kept_id), "value": options.get("value", listed["value"])}
    )


def _validate(given: Mapping[str, Any], origin: str) -> Settings:
    try:
        return Settings.model_validate(given)
    except ValidationError as error:
        fault = error.errors()[0]
        key = ".".join(str(part) for part in fault["loc"] if part != "[key]")
        cause = fault["msg"].removeprefix("Value error, ")
        if fault["type"] == "tuple_type":
            cause = f'must be a list, such as ["{fault["input"]}"].'
        elif fault["type"] != "value_error":
            cause = f"{cause}, not {fault['input']!r}."
        raise InputError(f"in {origin}, {key + ': ' if key else ''}{cause}") from error
