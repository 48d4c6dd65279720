"""PUCT (equations 2 and 3), backpropagation (6 and 7) and steering, on random trees and toy bandits."""

import math
import random
from collections import defaultdict
from statistics import fmean

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from webuncertainty.core.actions import Action
from webuncertainty.core.place import Place
from webuncertainty.core.tree import Edge, Node, Ref, Tree, backpropagate, best_accepted, puct, select, steer

seeded = settings(derandomize=True, database=None, deadline=None)
PLACE = Place(url="http://shop.test/", title="Shop", fingerprint="0")
weights = st.floats(0, 20)


def edge(prior, **more):
    return Edge(action=Action(), confidence=prior, prior=prior, **more)


def expand(tree, node, *priors):
    tree.nodes[node].edges, tree.nodes[node].expanded = [edge(prior) for prior in priors], True


def rooted(*priors):
    tree = Tree(nodes=[Node(place=PLACE)])
    expand(tree, 0, *priors)
    return tree


def attempt(tree, ref, score, closed=False):
    """Records a tried action, and returns the page that it led to."""
    tree.edge(ref).score, tree.edge(ref).closed = score, closed
    tree.grow(ref, PLACE)
    backpropagate(tree, ref, score)
    return len(tree.nodes) - 1


def refs(tree):
    return [Ref(number, index) for number, node in enumerate(tree.nodes) for index in range(len(node.edges))]


def lineage(tree, ref):
    while ref is not None:
        yield ref
        ref = tree.nodes[ref.node].parent


def open_work(tree, can_expand):
    """Every untried action and leaf with no closed edge above it, found without descending."""
    leaves = [Ref(number) for number, node in enumerate(tree.nodes) if not node.expanded and can_expand]
    untried = [ref for ref in refs(tree) if tree.edge(ref).score is None]
    closed = {ref for ref in refs(tree) if tree.edge(ref).closed}
    return {ref for ref in leaves + untried if closed.isdisjoint(lineage(tree, ref))}


def random_tree(seed):
    dice, tree = random.Random(seed), rooted(0.2, 0.5, 0.3)
    for _ in range(dice.randrange(25)):
        if untried := [ref for ref in refs(tree) if tree.edge(ref).untried]:
            child = attempt(tree, dice.choice(untried), dice.randrange(11), closed=dice.random() < 0.25)
            if dice.random() < 0.7:
                expand(tree, child, *(dice.random() for _ in range(dice.randrange(4))))
    return tree


trees = st.integers(0, 10**9).map(random_tree)


def test_puct_worked_by_hand():
    assert puct(edge(0.4, n=3, q=2), visits=9, weight=5) == pytest.approx(3.5)
    assert puct(edge(0.4), visits=4, weight=5) == pytest.approx(4)
    assert puct(edge(0.4), visits=0, weight=5) == 0


@seeded
@given(st.floats(0.01, 0.99), st.integers(0, 500), st.integers(1, 500), st.floats(-5, 10), st.floats(0.1, 20))
def test_the_bonus_grows_with_the_prior_and_neglect_and_fades_with_use(prior, n, others, q, weight):
    value = puct(edge(prior, n=n, q=q), n + others, weight)
    assert value > puct(edge(prior, n=n, q=q), n + others, 0) == q
    assert puct(edge(1, n=n, q=q), n + others, weight) > value
    assert puct(edge(prior, n=n, q=q), n + others + 1, weight) > value
    assert puct(edge(prior, n=n + 1, q=q), n + others + 1, weight) < value


def test_a_tie_goes_to_the_higher_prior_and_then_the_first():
    assert select(rooted(0.2, 0.4, 0.4), 5, True) == Ref(0, 1)


def test_an_untried_action_counts_as_zero():
    for score, expected in ((1, Ref(1)), (-1, Ref(0, 1))):
        tree = rooted(0.5, 0.5)
        attempt(tree, Ref(0, 0), score)
        assert select(tree, 0, True) == expected


@seeded
@given(trees, weights, st.booleans())
def test_selection_finds_open_work_whenever_there_is_any_and_changes_nothing(tree, weight, can_expand):
    before, work = tree.model_dump(), open_work(tree, can_expand)
    assert select(tree, weight, can_expand) in (work or {None})
    assert tree.model_dump() == before


@seeded
@given(trees, weights, st.booleans())
def test_each_step_down_maximizes_q_plus_u_among_edges_with_open_work(tree, weight, can_expand):
    def value(ref):
        chosen, visits = tree.edge(ref), sum(each.n for each in tree.nodes[ref.node].edges)
        return chosen.q + weight * chosen.prior * math.sqrt(visits) / (1 + chosen.n)

    alive = {ref for work in open_work(tree, can_expand) for ref in lineage(tree, work) if ref.edge is not None}
    for ref in alive.intersection(lineage(tree, select(tree, weight, can_expand))):
        assert value(ref) == pytest.approx(max(value(rival) for rival in alive if rival.node == ref.node))


@seeded
@given(trees, weights)
def test_a_search_that_fails_everywhere_tries_each_open_action_once_and_ends(tree, weight):
    work, tried = open_work(tree, False), []
    while (ref := select(tree, weight, False)) and len(tried) <= len(work):
        tried.append(ref)
        attempt(tree, ref, 2)
    assert sorted(tried) == sorted(work)


@seeded
@given(trees, st.lists(st.tuples(st.integers(0, 999), st.floats(-5, 10)), max_size=30))
def test_q_is_the_mean_and_n_the_count_of_the_rewards_at_or_below_an_edge(tree, updates):
    every, rewards = refs(tree), defaultdict(list)
    for ref in every:
        tree.edge(ref).n = tree.edge(ref).q = 0
    for pick, reward in updates:
        backpropagate(tree, every[pick % len(every)], reward)
        for ref in lineage(tree, every[pick % len(every)]):
            rewards[ref].append(reward)
    for ref in every:
        assert tree.edge(ref).n == len(rewards[ref])
        assert tree.edge(ref).q == pytest.approx(fmean(rewards[ref] or [0]), abs=1e-9)


@seeded
@given(trees, weights)
def test_a_tree_read_back_from_json_is_searched_alike(tree, weight):
    restored = Tree.model_validate_json(tree.model_dump_json())
    assert select(restored, weight, True) == select(tree, weight, True)
    assert [restored.path(ref) for ref in refs(tree)] == [tree.path(ref) for ref in refs(tree)]


def pulls(priors, means, weight, seed, rounds=400):
    """Visits to each arm of a bandit: an arm stays a leaf, so it can be selected again."""
    dice, tree = random.Random(seed), rooted(*priors)
    for _ in range(rounds):
        ref = select(tree, weight, True)
        arm = ref if ref.edge is not None else tree.nodes[ref.node].parent
        score = means[arm.edge] + dice.uniform(-2, 2)
        if tree.edge(arm).untried:
            attempt(tree, arm, score)
        else:
            backpropagate(tree, arm, score)
    return [arm.n for arm in tree.nodes[0].edges]


@pytest.mark.parametrize("seed", range(5))
def test_rewards_overcome_a_misleading_prior_but_only_with_exploration(seed):
    priors, means = (0.7, 0.2, 0.1), (3, 5, 8)
    # Untried, the best arm has Q = 0, so it waits until 5 * 0.1 * sqrt(N) passes a rival's 5: N is over 100.
    early, late = pulls(priors, means, 5, seed, rounds=200), pulls(priors, means, 5, seed)
    assert late[2] - early[2] > 190
    assert pulls(priors, means, 0, seed) == [400, 0, 0]


@pytest.mark.parametrize("seed", range(5))
def test_equal_arms_are_visited_in_proportion_to_their_priors(seed):
    visits = pulls((0.6, 0.3, 0.1), (5, 5, 5), 100, seed)
    assert [count / 400 for count in visits] == pytest.approx([0.6, 0.3, 0.1], abs=0.03)


def test_a_dead_end_two_levels_down_is_abandoned():
    tree = rooted(0.9, 0.1)
    first = attempt(tree, Ref(0, 0), 8)
    expand(tree, first, 1)
    second = attempt(tree, Ref(first, 0), 8)
    expand(tree, second, 1)
    assert select(tree, 5, True) == Ref(second, 0)
    attempt(tree, Ref(second, 0), -1, closed=True)
    assert select(tree, 5, True) == Ref(0, 1)


def test_each_branch_steers_the_next_selection():
    tree = rooted(0.5, 0.2, 0.3)
    page = attempt(tree, Ref(0, 0), 7)
    expand(tree, page, 0.1, 0.4, 0.2, 0.3)
    tree.edge(Ref(page, 3)).closed = True
    acted = Ref(page, 1)
    reached = attempt(tree, acted, 4)
    assert steer(tree, acted, "accept") == Ref(reached)
    assert steer(tree, acted, "penalize") is None
    assert steer(tree, acted, "backtrack") == Ref(0, 2)
    assert steer(tree, acted, "retry_sibling") == Ref(page, 2)
    assert steer(tree, acted, "regenerate") == Ref(page)
    assert steer(tree, Ref(0, 0), "backtrack") is None


@seeded
@given(trees)
def test_steering_sideways_picks_the_likeliest_untried_action_or_leaves_it_to_puct(tree):
    for ref in (ref for ref in refs(tree) if tree.edge(ref).score is not None):
        parent = tree.nodes[ref.node].parent
        for branch, node in (("retry_sibling", ref.node), ("backtrack", parent and parent.node)):
            untried = [each for each in refs(tree) if each.node == node and tree.edge(each).untried]
            assert steer(tree, ref, branch) == max(untried, key=lambda each: tree.edge(each).prior, default=None)


@seeded
@given(trees, st.integers(1, 10))
def test_the_best_accepted_page_has_the_top_score_and_is_the_latest_of_equals(tree, tau):
    best, top = 0, tau
    for number, node in enumerate(tree.nodes[1:], start=1):
        if tree.edge(node.parent).score >= top:
            best, top = number, tree.edge(node.parent).score
    assert best_accepted(tree, tau) == best


def test_an_action_that_was_only_imagined_is_no_place_to_go():
    tree = rooted(1)
    tree.edge(Ref(0, 0)).score = 9
    assert best_accepted(tree, 6) == 0
