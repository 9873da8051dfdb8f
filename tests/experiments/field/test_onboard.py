from meshflock.experiments.field.onboard import study_onboard


def test_the_measured_program_really_hears_and_decodes_the_recording():
    [table] = study_onboard(uavs=4, seconds=1).tables
    hovering, spreading = (dict(zip(table.columns, row, strict=True)) for row in table.rows)
    assert hovering["packets decoded"] == 0 < spreading["packets decoded"]
    assert 0 < hovering["datagrams heard a second"] < spreading["datagrams heard a second"]
