"""The list of stages."""

import json
import re

from support import fails, info, run


def listed():
    return {stage["name"]: stage for stage in json.loads(run("stages", "--json").stdout)["stages"]}


def test_text_has_what_json_has():
    text = run("stages").stdout.decode()
    assert re.findall(r"^(\w+)  ", text, re.MULTILINE) == list(listed())
    for line in ("cut= +1..16", r"axes= +all\|outer", r"transposed= +false\|true \(default: false\)"):
        assert re.search(f"^  {line}$", text, re.MULTILINE), line


def test_json_describes_flows_and_parameters():
    stages = listed()
    flows = {name: (stage["takes"], stage["gives"]) for name, stage in stages.items()}
    assert flows["alp"] == ("f32, f64", "bits") and flows["lanes"] == ("bits", "nothing")
    assert [(p["name"], p["kind"]) for p in stages["quantize"]["parameters"]] == [
        ("abs", "bound"),
        ("range", "bound"),
    ]
    assert stages["dict"]["parameters"] == [
        {"name": "entries", "kind": "integer", "least": 1, "most": 2**22, "default": None},
        {"name": "values", "kind": "pipeline", "default": None},
    ]


def test_a_listed_range_is_the_one_that_is_accepted(sample):
    (cut,) = listed()["alp_rd"]["parameters"]
    for value in (cut["least"], cut["most"]):
        run("compress", "in.npy", "out.bfz", "--force", "--pipeline", f"alp_rd(cut={value}) | lanes")
        assert f"alp_rd(cut={value})" in info("out.bfz")["pipelines"][0]["text"]
    for value in (cut["least"] - 1, cut["most"] + 1):
        message = fails("compress", "in.npy", "bad.bfz", "--pipeline", f"alp_rd(cut={value}) | lanes")
        assert "column 12: cut is 1 to 16" in message
