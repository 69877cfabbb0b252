"""`segmentation forget`."""

from typing import Annotated

from typer import Argument

from segmentation_pipeline.cli import options as shared


def forget(
    ids: Annotated[list[str], Argument(metavar="ID...", help="The customers' ids.")],
    config: shared.Config = None,
    out: shared.Out = None,
) -> None:
    """Erase customers from the output folder, and keep them out of every later run."""
    from segmentation_pipeline.acting.erasing import erase
    from segmentation_pipeline.storage.store import Store, locate

    settings = shared.settings_from(config, out)
    store = Store(locate(settings.output.path))

    def purge_records(erased: list[str]) -> None:
        from segmentation_pipeline.orchestration.instance import open_instance
        from segmentation_pipeline.orchestration.records import purge_mentions

        with open_instance(settings) as instance:
            purge_mentions(instance, store, erased)

    store.require_writable()
    done = erase(store, ids, purge_records)
    if done.new or done.snapshots:
        print(f"Erased from {done.snapshots:,} snapshots, replaced versions and drafts included.")
    else:
        print("They were erased before.")
    print("They stay out of later runs. Your source, backups and exported lists still hold them.")
