"""Cmdlets that read and write what files hold."""

from handrail.core.effects import WriteMode
from handrail.effects.powershell.cmdlets.listing import FILTERS
from handrail.effects.powershell.cmdlets.table import Call, cmdlet
from handrail.effects.powershell.objects import UNKNOWN, Object, collected, texts
from handrail.effects.programs.web import request
from handrail.effects.values import Entries, spelling

_FILE_PATH = "path literalpath= filepath>path"


@cmdlet("get-content", f"path {FILTERS} filter= totalcount= tail= head= first= last= readcount= delimiter= raw! wait!")
def get_content(call: Call) -> Object:
    return collected([call.shell.load(path) for path in call.paths()]) or UNKNOWN


@cmdlet("import-csv import-clixml format-hex", "path literalpath= delimiter= header=")
def import_file(call: Call) -> Object:
    for path in call.paths():
        call.shell.load(path)
    return UNKNOWN


@cmdlet("select-string", f"pattern path {FILTERS} context= inputobject= quiet! list!")
def select_string(call: Call) -> Object:
    named = "path" in call.given or "literalpath" in call.given
    files = call.paths() if named else [item for item in call.piped or () if isinstance(item, Entries)]
    for path in files if not call.has("quiet") else ():
        call.shell.load(path)
    return UNKNOWN


@cmdlet("set-content add-content", f"path value {FILTERS} filter= stream= force! nonewline! passthru!", changes=True)
def set_content(call: Call) -> Object:
    for path in call.paths():
        call.shell.save(path, call.input("value"), append=call.name == "add-content")
    return call.input("value") if call.has("passthru") else None


@cmdlet("clear-content", f"path {FILTERS} filter= force!", changes=True)
def clear_content(call: Call) -> None:
    for path in call.paths():
        call.process.write(path, content="")


@cmdlet("out-file tee-object", f"{_FILE_PATH} inputobject= variable= width= append! noclobber! force!", changes=True)
def out_file(call: Call) -> Object:
    value = call.input("inputobject")
    for path in call.shell.paths(call["literalpath"] or call["path"]):
        if call.has("noclobber") and not call.has("append"):
            call.process.write(path, "create")
        else:
            call.shell.save(path, value, append=call.has("append"))
    if "variable" in call.given:
        call.shell.set(call.word("variable"), value)
    return value if call.name == "tee-object" else None


@cmdlet(
    "export-(?!modulemember).* start-transcript",
    f"{_FILE_PATH} inputobject= delimiter= depth= cert= password= append! noclobber!",
    changes=True,
)
def export(call: Call) -> None:
    for path in call.shell.paths(call["literalpath"] or call["path"]):
        if call.has("noclobber"):
            call.process.write(path, "create")
        else:
            call.shell.save(path, UNKNOWN, append=call.has("append"))


@cmdlet("expand-archive", "path destinationpath literalpath= force!", changes=True)
def expand_archive(call: Call) -> None:
    beside = [call.process.paths.name(spelling(path)).removesuffix(".zip") for path in texts(call.subject)]
    for folder in call.shell.paths(call["destinationpath"] or list(beside)):
        call.process.write(folder, "merge")


@cmdlet("compress-archive", "path destinationpath literalpath= compressionlevel= update! force!", changes=True)
def compress_archive(call: Call) -> None:
    mode: WriteMode = "edit" if call.has("update") else "replace" if call.has("force") else "create"
    for path in call.shell.paths(call["destinationpath"] or call["path"]):
        call.process.write(path, mode)


@cmdlet("start-bitstransfer", "source destination", changes=True)
def download(call: Call) -> None:
    for path in call.shell.paths(call["destination"]):
        call.process.write(call.shell.landing(call.text("source"), path))


@cmdlet(
    "invoke-webrequest invoke-restmethod",
    "uri method= body= form= infile= outfile= headers= contenttype= useragent= timeoutsec= websession= proxy=",
)
def web_request(call: Call) -> Object:
    for path in call.shell.paths(call["infile"]):
        call.process.read(path)
    method = call.word("method")
    request(call.process, call.name, [call.word("uri")], method, sends=method in ("post", "put", "patch"))
    for path in call.shell.paths(call["outfile"]):
        call.process.write(call.shell.landing(call.text("uri"), path))
    return UNKNOWN
