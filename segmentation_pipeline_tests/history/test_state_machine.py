"""Seeded walks through all that a user can do to a history, with what must always hold."""

import random

import pytest

from segmentation_pipeline import score
from segmentation_pipeline.synthetic.population import Design
from segmentation_pipeline.synthetic.snapshots import evolve
from segmentation_pipeline_tests.cli.killing import killer
from segmentation_pipeline_tests.history.operating import FROZEN, file_of, files_holding, run
from segmentation_pipeline_tests.months import options, save
from segmentation_pipeline_tests.running import table

SECRET = "Zyzzyva"
STEPS = ("add", "add", "add_late", "correct", "pin", "pin", "freeze", "kill", "ignore", "restate")


class Walk:
    def __init__(self, folder, seed):
        self.folder, self.out, self.random = folder, folder / "out", random.Random(seed)
        snapshots = evolve(200, 5, seed, {3: "appear", 5: "split"}, Design(k=3, separation=8))
        self.tables = {
            str(each.date): each.table.assign(badge=[f"{SECRET}{n}" for n in each.truth])
            for each in snapshots
        }
        self.waiting, self.late = list(self.tables)[1:], list(self.tables)[:1]
        self.late.append(self.waiting.pop(1))
        self.settings, self.ignoring, self.members = "", False, {}
        self.add()

    def run(self, *arguments):
        """A frozen history refuses what would change its model, and then `--refit` is the way."""
        result = run(self.folder, *arguments, settings=self.settings, expect=None)
        if result.status and arguments and not isinstance(arguments[0], str):
            assert self.settings and "--refit" in result.err
            return run(self.folder, *arguments, "--refit", settings=self.settings)
        assert not result.status or (self.settings and "--refit" in result.err), result
        return result

    def any_date(self):
        return self.random.choice(sorted(table(self.out, "summary").snapshot_date))

    def add(self, dates=None):
        date = (dates or self.waiting).pop(0)
        self.run(save(self.folder, date, self.tables[date]))

    def add_late(self):
        self.random.shuffle(self.late)
        self.add(self.late)

    def _change_a_file(self):
        date = self.any_date()
        self.tables[date] = self.tables[date][1:]
        return save(self.folder, date, self.tables[date])

    def correct(self):
        self.run(self._change_a_file())

    def pin(self):
        self.run(file_of(self.folder, self.any_date()), "--k", self.random.choice([2, 5, "auto"]))

    def freeze(self):
        self.settings = FROZEN

    def ignore(self):
        self.ignoring = True
        self.run(file_of(self.folder, self.any_date()), "--ignore", "badge")

    def kill(self):
        file, when = self._change_a_file(), self.random.randrange(1, 20)
        with killer("run", file, "--refit", *options(self.folder, self.settings)) as kill_at:
            assert kill_at(when, while_publishing=True)[0] < 0

    def restate(self):
        if self.run("--restate").status:
            self.settings = ""
            self.run("--restate")
        if self.ignoring:
            assert files_holding(self.out, SECRET) == []

    def check(self):
        files = sorted((self.folder / "raw").iterdir())
        scored = {file.stem[4:]: score(file, self.out, model=file.stem[4:]) for file in files}
        highest = max(self.members, default=0)
        for date, scores in scored.items():
            assigned = table(self.out, "assignments", date)
            assert scores.segment_id.tolist() == assigned.segment_id.tolist()
            for segment, own in assigned.groupby("segment_id"):
                now, earlier = set(own.customer_id), self.members.setdefault(segment, [])
                # An id is higher than all before it, or goes to much the same people as before.
                same = (len(now & was) / len(now | was) >= 0.2 for was in earlier)
                assert segment > highest or any(same)
                earlier.append(now)


@pytest.mark.long
@pytest.mark.parametrize("seed", range(2))
def test_ids_are_not_reused_ignored_values_go_and_scores_equal_assignments(seed, tmp_path):
    walk = Walk(tmp_path, seed)
    for step in [*walk.random.sample(STEPS, len(STEPS)), "restate"]:
        print(step)
        getattr(walk, step)()
        walk.check()
