"""What actions and requests have in common on their way out: their address, their filling and their record."""

import re
from pathlib import Path
from urllib.parse import urljoin

from pydantic import JsonValue

from handrail.core.errors import UserError
from handrail.testing.engine.arguments import Action, Request
from handrail.testing.engine.instance_run import InstanceRun
from handrail.testing.engine.origins import origin_of
from handrail.testing.engine.substitution import Substitution
from handrail.testing.errors import Refused
from handrail.testing.inputs import workspace_file


def substitution_for(instance_run: InstanceRun, origin: str | None = None) -> Substitution:
    run = instance_run.run
    return Substitution(
        run.vault,
        instance_run.observations,
        instance_run.generated,
        lambda name: run.origins_of_secret(instance_run.given_words, name),
        origin,
        lambda name: [*run.base_origins, *run.settings.secret_origins.get(name, ())],
    )


def address(instance_run: InstanceRun, url: str) -> str:
    """Absolute, filled in, and within the step's origins."""
    origins = instance_run.step.origins
    # A password such as `admin` can also be part of the site's name.
    site = re.sub(r"//[^/@]*@", "//", _absolute(instance_run, substitution_for(instance_run).address(url)), count=1)
    origin = origin_of(instance_run.run.vault.reveal(site))
    filled = _absolute(instance_run, substitution_for(instance_run, origin).address(url)) if origin in origins else ""
    if not filled or origin_of(filled) != origin:
        raise Refused(f"{origin} is outside the step's origins: {', '.join(origins)}.")
    return filled


def upload(instance_run: InstanceRun, name: str) -> Path:
    if Path(name).name not in instance_run.words:
        raise Refused(f"The task does not name the file {name}.")
    try:
        return workspace_file(instance_run.run.workspace, name)
    except UserError as error:
        raise Refused(str(error)) from None


def recorded(instance_run: InstanceRun, sent: Action | Request) -> dict[str, JsonValue]:
    """An operation's `input` and `template`."""
    template = sent.model_dump(exclude_defaults=True, exclude={"action", "description"})
    if isinstance(sent, Request):
        template = {"method": sent.method.upper()} | {
            key.replace("json_body", "json"): item for key, item in template.items()
        }
    filled = substitution_for(instance_run).data(template)
    assert isinstance(filled, dict)
    has_references = filled != template
    if sent.url:
        filled["url"] = _absolute(instance_run, substitution_for(instance_run).address(sent.url))
    instance_run.run.vault.learn_from(filled | {"cookies": None})  # That key only says whose are sent.
    return {"input": filled, "template": template if has_references else None}


def _absolute(instance_run: InstanceRun, url: str) -> str:
    """A path lies below `baseUrl`, whether or not it repeats that address's own path."""
    first, base = instance_run.step.origins[0], instance_run.run.settings.base_url
    joined = urljoin(first, url)
    if "://" in url.partition("?")[0] or not base or origin_of(base) != first:
        return joined
    base = base.rstrip("/")
    return joined if re.match(rf"{re.escape(base)}(?:[/?#]|$)", joined) else f"{base}/{url.lstrip('/')}"
