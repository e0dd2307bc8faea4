# Finds Python and runs start.py. Prefer `py scripts\start.py`: under -File, PowerShell drops the quotes inside an
# argument and splits one such as --base-url=http://... at the colon before this script sees it.
$check = 'import sys; sys.exit(sys.version_info < (3, 11))'

$python = $null
foreach ($name in 'py', 'python', 'python3') {
    if (-not (Get-Command $name -ErrorAction SilentlyContinue)) { continue }
    & $name -c $check 2>$null
    if ($LASTEXITCODE -eq 0) { $python = $name; break }
}
if (-not $python) {
    [Console]::Error.WriteLine('Handrail needs Python 3.11 or later: winget install Python.Python.3.12')
    exit 2
}

& $python (Join-Path $PSScriptRoot 'start.py') @args
exit $LASTEXITCODE
