"""`choose` and `judge` on candidates that are written out by hand."""

from dataclasses import replace

import numpy as np
import pytest

from segmentation_pipeline.clustering.model import Candidate
from segmentation_pipeline.selection.choice import Loss, choose, rungs
from segmentation_pipeline.selection.merit import Cut, merit
from segmentation_pipeline.selection.reasons import reason
from segmentation_pipeline.selection.scores import Fault, Scored
from segmentation_pipeline.selection.verdict import judge
from segmentation_pipeline.settings import Select

ROWS = 840  # every k up to 8 divides it
GAPS = {"gaps": True, "clearance": 6}


def scored(k, algorithm="kmeans", fault=None, noise=0.0, **measured):
    """By default an even cut through correlated columns, with no gap."""
    clusters, noisy = np.arange(ROWS) * k // ROWS, np.arange(ROWS) < noise * ROWS
    cut = Cut(10_000, (1 / k,) * k, silhouette=0.25, clearance=2.7, agreement=2, founded=True)
    candidate = Candidate(algorithm, k, {}, ROWS, clusters=clusters, noise=noisy)
    return Scored(candidate, replace(cut, **measured), fault)


def causes(choice):
    return {loser.k: rejection.cause for loser, rejection in choice.rejections.items()}


def test_merit_worked_by_hand():
    cut = scored(4, silhouette=0.5, clearance=4.1).cut
    assert merit(cut, stability=0.6) == pytest.approx(np.log(2) + 0.125 - 0.024 - 0.032)


def test_without_gaps_the_finest_usable_cut_wins():
    choice = choose([scored(k) for k in (2, 3, 8, 9)])
    assert choice.winner.k == 8
    assert causes(choice) == {2: Loss.UNUSABLE_K, 3: Loss.LESS_MERIT, 9: Loss.UNUSABLE_K}


def test_a_finer_cut_that_does_not_come_back_loses():
    assert choose([scored(5), scored(6)], lambda s: {5: 0.9, 6: 0.5}[s.k]).winner.k == 5


@pytest.mark.parametrize("weakness", [{"silhouette": 0.18}, {"agreement": 1}])
def test_a_finer_cut_whose_segments_hardly_differ_loses(weakness):
    assert choose([scored(5), scored(6, **weakness)]).winner.k == 5


def test_few_rows_support_fewer_segments():
    assert choose([scored(k, rows=150) for k in range(3, 9)]).winner.k == 5


def test_groups_with_gaps_are_neither_joined_nor_divided_by_chance():
    pool = [scored(3, silhouette=0.9, **GAPS), scored(4, **GAPS), scored(8, founded=False)]
    assert causes(choose(pool)) == {3: Loss.JOINS_GROUPS, 8: Loss.DIVIDES_GROUP}


@pytest.mark.parametrize("k", [2, 10])
def test_gaps_allow_any_k_unless_they_are_unstable(k):
    pool = [scored(k, silhouette=0.5, **GAPS), scored(4)]
    assert choose(pool).winner.k == k
    assert choose(pool, lambda s: 0.7 if s.k == k else 1).winner.k == 4


def test_a_giant_with_a_gap_loses_to_a_sound_finer_cut():
    giant = scored(2, shares=(0.95, 0.05), silhouette=0.35, gaps=True, clearance=5)
    assert choose([giant, scored(4)]).winner.k == 4


def test_curved_groups_stand_unless_as_steady_a_cut_finds_gaps_within_them():
    rings, arcs = scored(2, "dbscan", silhouette=0.1, curved=True, **GAPS), scored(4, **GAPS)
    assert causes(choose([rings, scored(3, silhouette=0.9, **GAPS)])) == {3: Loss.CUTS_SHAPES}
    assert choose([rings, arcs]).winner is arcs
    assert choose([rings, arcs], lambda s: 0.8 if s is arcs else 1).winner is rings


def test_a_rung_goes_to_kmeans_unless_it_has_a_fault_or_another_has_gaps():
    kmeans, lucky = scored(4), scored(4, "cosine_kmeans", silhouette=0.4)
    gapped, faulty = scored(4, "birch", silhouette=0.1, gaps=True), scored(4, fault=Fault.SLIVER)
    pools = ([lucky, kmeans], [gapped, kmeans], [lucky, faulty])
    assert [rungs(pool)[4] for pool in pools] == [kmeans, gapped, lucky]


def test_a_fault_loses_whatever_its_merit_and_is_the_stated_cause():
    sliver = scored(6, fault=Fault.SLIVER, silhouette=0.9, shares=(0.198,) * 5 + (0.01,))
    choice = choose([sliver, scored(3)])
    assert causes(choice) == {6: Fault.SLIVER}
    assert (
        reason(sliver, choice, Select()) == "Failed a gate: it has a sliver of 1.0% of customers."
    )


def test_where_all_have_faults_the_one_that_covers_most_customers_wins():
    pool = [scored(k, "dbscan", Fault.NOISE, noise) for k, noise in ((1, 0), (3, 0.3), (6, 0.8))]
    assert choose(pool).winner.k == 3


def test_only_rungs_that_can_win_are_refitted():
    asked = []
    choose([scored(4), scored(4, "birch"), scored(11)], lambda s: asked.append(s.candidate) or 1)
    assert [candidate.title for candidate in asked] == ["kmeans with k = 4"]


@pytest.mark.parametrize(
    ("measured", "repeatability", "null", "structure"),
    [
        (GAPS, 0.95, 0.1, "distinct"),
        (GAPS, 0.95, 0.25, "reproducible"),
        (GAPS, 0.7, 0.1, "arbitrary"),
        ({}, 0.95, 0.1, "reproducible"),
        ({}, 0.95, 0.25, "arbitrary"),
        ({}, 0.7, 0.1, "arbitrary"),
    ],
)
def test_the_verdict(measured, repeatability, null, structure):
    assert judge(choose([scored(4, **measured)]), repeatability, null).structure == structure


def test_the_verdict_names_the_k_that_would_do_as_well():
    choice = choose([scored(3), scored(4, silhouette=0.285), scored(5)])
    assert judge(choice, 0.9, 0).sentence.endswith("; k = 4 would do as well.")
