"""Cmdlets that act on processes, the machine, databases and remote services."""

import re
from functools import partial

from handrail.core.effects import Hazard, Processes
from handrail.effects.powershell.cmdlets.table import Call, cmdlet
from handrail.effects.powershell.filters import Test, narrow, process_named
from handrail.effects.powershell.objects import UNKNOWN, Object, collected, items, texts
from handrail.effects.sql import destroys_data
from handrail.effects.values import Value, options, spelling

_EVERY_PROCESS = Processes(pid=-1)
_WQL_TEST = re.compile(r"(\w+)\s*(?:=|like)\s*['\"]?([^'\"]+)")
_HAZARDS: dict[Hazard, str] = {
    "disk-destroy": "format-volume clear-disk remove-(partition|virtualdisk|storagepool) reset-physicaldisk",
    "permission-mutation": (
        "(new|remove|set|disable|enable|rename)-local(user|group) (add|remove)-(local|ad)groupmember "
        "(set|disable)-ad(user|account.*) (grant|revoke)-smbshareaccess (add|remove)-ntfsaccess"
    ),
    "system-change": (
        "(stop|restart|rename|remove)-computer (stop|remove|set|suspend)-service clear-recyclebin initialize-disk "
        "resize-partition (clear|remove)-eventlog (unregister|disable)-scheduledtask (set|add)-mppreference "
        "set-netfirewallprofile (remove|disable)-net(firewallrule|adapter|ipaddress|route) remove-smbshare "
        "(disable|uninstall|remove)-windows.* remove-appx.* disable-(bitlocker|computerrestore) "
        "remove-(wmiobject|ciminstance) clear-tpm"
    ),
    "infrastructure-mutation": (
        "remove-(az|ad|mg|vm|ec2|s3|rds|ddb|cfn|iam|eks|ecs|lm|gc[es]|spo|pnp|dns|web|iis|mailbox).* "
        "stop-(azvm|vm|ec2instance) restore-vm(snapshot|checkpoint)"
    ),
    "database-destruction": "remove-(dba|sql)(database|db.*) restore-(dba|sql)database",
    "publish": "publish-(module|script|psresource)",
    "external-upload": "send-mailmessage write-s3object",
}


def _report(hazard: Hazard, call: Call) -> None:
    call.process.external(hazard, call.name)


for _hazard, _names in _HAZARDS.items():
    cmdlet(_names, changes=True)(partial(_report, _hazard))


@cmdlet("remove-azcontext")
def forget_sign_in(call: Call) -> None:
    return None


@cmdlet("set-executionpolicy", "executionpolicy scope force!", changes=True)
def set_execution_policy(call: Call) -> None:
    if call.word("scope") not in ("process", "currentuser"):
        _report("permission-mutation", call)


@cmdlet(
    "invoke-(sqlcmd2?|dbaquery|sqlitequery|mysqlquery|sqlupdate)",
    "query inputfile= serverinstance= database= username= password= connectionstring= datasource= file>inputfile",
    changes=True,
)
def invoke_sql(call: Call) -> Object:
    scripts = [call.process.content(path) or "" for path in call.shell.paths(call["inputfile"])]
    if any(map(destroys_data, [*map(spelling, call.shell.lines(call.input("query"))), *scripts])):
        _report("database-destruction", call)
    return UNKNOWN


def _numbers(value: Object) -> list[int]:
    return [int(digits) for digits in map(spelling, texts(value)) if digits.isdecimal() and len(digits) < 10]


def _picked(call: Call, positional: Object = None) -> list[Processes]:
    """The processes that the call names or is handed."""
    handed = collected([call["id"], call["name"], call.input("inputobject"), positional])
    found: list[Value] = [choice for value in texts(handed) for choice in options(value)]
    names = [choice for name in texts(call["name"]) for choice in options(name) if isinstance(choice, str)]
    return [
        *(item for item in found if isinstance(item, Processes)),
        *(Processes(pid=pid) for pid in _numbers(collected([call["id"], call.piped, positional]))),
        *map(process_named, names),
    ]


@cmdlet("get-process", "name id= inputobject= processname>name pid>id")
def get_process(call: Call) -> Object:
    if not (call["name"] or call["id"] or call.piped):
        return _EVERY_PROCESS
    return collected(_picked(call)) or UNKNOWN


@cmdlet("stop-process", "id name= inputobject= force! passthru! processname>name", changes=True)
def stop_process(call: Call) -> None:
    call.process.kill(*_picked(call, collected(call.operands)))


@cmdlet("get-nettcpconnection get-netudpendpoint", "localaddress localport state=")
def get_connection(call: Call) -> Object:
    if "localport" not in call.given:
        return _EVERY_PROCESS
    return collected(Processes(port=port) for port in _numbers(call["localport"])) or UNKNOWN


@cmdlet("get-ciminstance get-wmiobject", "classname filter= query= class>classname")
def get_instance(call: Call) -> Object:
    if "win32_process" not in (call.word("classname"), *call.word("query").split()):
        return UNKNOWN
    found = _WQL_TEST.findall((call.word("filter") or call.word("query"))[:1000])
    return narrow(_EVERY_PROCESS, [Test(name, "-like", (value.replace("%", "*"),)) for name, value in found])


@cmdlet("invoke-cimmethod invoke-wmimethod", "methodname inputobject= name>methodname", changes=True)
def invoke_method(call: Call) -> Object:
    for processes in items(call.input("inputobject")):
        if isinstance(processes, Processes) and call.word("methodname") == "terminate":
            call.process.kill(processes)
    return UNKNOWN
