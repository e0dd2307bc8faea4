"""Which files a report consists of, and where they go."""

from collections.abc import Iterable
from pathlib import Path

from handrail.core.support.files import write_atomically
from handrail.testing.report.actual_steps import Rating, heading, record_of
from handrail.testing.report.junit import Junit
from handrail.testing.report.manual import BETWEEN_CASES, manual_case
from handrail.testing.report.page import Page
from handrail.testing.report.spool import Spool, joined, with_instances
from handrail.testing.store.encoding import to_json, to_utf8
from handrail.testing.store.results import InstanceResult, Results


def write_reports(
    results: Results, folder: Path, suffix: str = "", instances: Iterable[InstanceResult] | None = None
) -> Path:
    """Write redacted results, their report and their exports into the run's folder. Returns the HTML's path.

    `instances` come one at a time, and `results` has their totals once the last has come.
    """
    steps_name, manual_name = f"actual-steps{suffix}.json", f"manual-cases{suffix}.md"
    stored, records, cases = Spool(folder), Spool(folder), Spool(folder)
    junit, page = Junit(results, folder), Page(results, folder, suffix)
    ratings: set[Rating] = set()
    for instance in results.instances if instances is None else instances:
        record = record_of(instance, results.language)
        steps, case = to_json(record, indent=2), to_utf8(manual_case(instance, results.language))
        ratings.add(record["rating"])
        stored.add(to_json(instance.stored(), indent=1))
        records.add(steps)
        cases.add(case)
        junit.add(instance)
        page.add(instance, record)
        own = folder / "instances" / instance.id
        # These repeat parts of the run's own files, so they are not worth a wait for the disk each.
        write_atomically(
            own / steps_name, with_instances(heading(results, {record["rating"]}), [steps], 2), durable=False
        )
        write_atomically(own / manual_name, case, durable=False)

    write_atomically(folder / f"results{suffix}.json", with_instances(results.stored(without={"instances"}), stored, 1))
    write_atomically(folder / steps_name, with_instances(heading(results, ratings), records, 2))
    write_atomically(folder / manual_name, joined(cases, BETWEEN_CASES))
    write_atomically(folder / f"junit{suffix}.xml", junit.xml())
    report = folder / f"report{suffix}.html"
    write_atomically(report, page.html(heading(results, ratings)))
    return report
