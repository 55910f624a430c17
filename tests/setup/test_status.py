def test_status_names_a_live_session_that_is_not_safe_and_its_days(machine):
    live = machine.session(days_ago=27.5)
    told = machine.run("status", status=1).out
    assert f"{live.id}  deleted in 2 days" in told and "archive sync" in told
    report = machine.run("status", "--json", status=1).json
    assert (report["ok"], report["waiting"][0]["id"], report["cleanup_period_days"]) == (False, live.id, 30)
