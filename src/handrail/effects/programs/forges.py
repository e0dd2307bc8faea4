"""Code hosts."""

from handrail.effects.payloads import hazard_in_query
from handrail.effects.programs.command import Command
from handrail.effects.programs.rules import apply_rules
from handrail.effects.programs.table import program


@program(
    "gh glab tea",
    "-R|--repo= -X|--method= -f|-F|--field|--raw-field|--input= -H|--header= -q|--jq= -t|--title= -b|--body= --notes=",
    "exact",
)
def gh(command: Command) -> None:
    if command.word(0) != "api":
        apply_rules(command)
    elif command.text("-X").upper() == "DELETE":
        command.process.external("remote-delete", f"{command.name} api DELETE {command.word(1).partition('?')[0]}")
    elif hazard := next(filter(None, (hazard_in_query(text.partition("=")[2]) for text in command.texts("-f"))), None):
        command.process.external(hazard, f"{command.name} api delete mutation")
