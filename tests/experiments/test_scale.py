from meshflock.experiments.scale import study_scale


def test_a_row_is_a_whole_mission_that_met_its_goals():
    (row,) = study_scale([20], holders=100, kilobytes=30, seed=0).tables[0].as_json()["rows"]
    assert row["goals"] == "met"
    assert 10 < row["healed at, s"] <= row["simulated, s"]
    assert 50 < row["peak memory, MB"] < 2000
    assert 1 < row["report, MB"] < 20
