import pytest
from builders.histories import History


def names(history):
    return [node.name for node in history.finish(9).run().nodes]


def test_node_managers_on_one_host_are_separate_nodes():
    history = History(2).attempt("m_0_0", 1, 2).start("m_1_0", 1, http_port=9042).end("m_1_0", 2, port=9041)
    run = history.finish(3).run()
    assert ([node.name for node in run.nodes], run.host_count) == (["a:8042", "a:9042"], 1)
    assert [node.rack for node in run.nodes] == ["/rack", "/rack"]


@pytest.mark.parametrize("spelling", ["a", "A.Example.com", "a.example.com."])
def test_spellings_of_one_name_are_one_node(spelling):
    history = History(2).attempt("m_0_0", 1, 2, host="a.example.com").attempt("m_1_0", 1, 2, host=spelling)
    assert names(history) == ["a.example.com:8042"]


def test_an_attempts_end_ties_an_address_to_a_name():
    history = History(3).attempt("m_0_0", 1, 2).start("m_1_0", 1, "10.0.0.1").end("m_1_0", 2, host="a")
    assert names(history.start("m_2_0", 1, "10.0.0.1")) == ["a:8042"]


def test_hosts_that_only_start_alike_stay_apart():
    history = History(4, master=("a.east", 8041, 8042))
    for task, host in enumerate(["a.east", "a.west", "10.0.0.1", "10.0.0.2"]):
        history.attempt(f"m_{task}_0", 1, 2, host=host)
    assert len(names(history)) == 4


def test_the_masters_node_counts_though_it_ran_no_task():
    run = History(master=("b", 8041, 8042)).attempt("m_0_0", 1, 2).finish(3).run()
    assert (run.node_count, run.nodes[run.master_node].name) == (2, "b:8042")


def test_a_master_known_only_by_address_is_not_counted_again():
    run = History(master=("10.0.0.1", 8041, 8042)).attempt("m_0_0", 1, 2).finish(3).run()
    assert (run.node_count, run.master_node) == (1, None)


def test_a_restarted_master_is_where_it_last_ran():
    run = History().master(2, "b", 8041, 8042).attempt("m_0_1000", 1, 2).finish(3).run()
    assert (run.master_starts, run.nodes[run.master_node].host) == (2, "b")
