def test_the_benchmark_measures_a_gateway_that_records_every_request(user):
    user.env["PATH"] = ""
    study = user.json("bench", "gateway", "--seconds", 0.1, "--rounds", 1)
    assert study["recorded"] == study["requests"] > 0
    assert study["gateways"]["Tipstaff"]["cpu_us"].keys() == {"1 KB", "100 KB", "paced stream"}
    assert study["not_run"] == ["LiteLLM"]
