"""One small API case, for the tests of a run's life."""

from handrail.rehearsal.testing import bind, case, claim, planned, request, step, submit

CHECK = claim("The status is 200", 200)
GET = planned("Get the item", CHECK)
PLAN, WITH_CLEANUP = submit(case("c1", GET)), submit(case("c1", GET, cleanup=[planned("Delete the item")]))
CLEAN = step("z1", request("gone", "/item", "DELETE"))


def ask_for(path="/item", method="GET"):
    return step("s1", bind(1, "r.status"), request("r", path, method))


def task_at(site):
    return f"Get {site.origin}/item. {CHECK}."
