import json

from commands import invoke

MODEL = "def lossy(links, db):\n    print('debugging')\n    return 0 * links.distances_m + db"


def test_the_verdict_is_the_exit_status_and_the_plug_ins_prints_stay_out_of_the_json(install):
    install("channel_models", MODEL, mine="lossy")
    good, bad = (
        invoke("conform", "channel-model", "mine", "--parameter", each, "--json") for each in ("db=3", "db=inf")
    )
    assert (good.exit_code, json.loads(good.stdout)["ok"], bad.exit_code) == (0, True, 1)
    assert "'mine' of the package outsider 0.3 returned a number that is not finite" in json.loads(bad.stdout)["reason"]
