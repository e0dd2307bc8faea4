"""Which names mean that a tool can make the content again."""

import glob
import os
import re
from fnmatch import translate


def _names(patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(map(translate, patterns.split())), re.IGNORECASE)


TOOL_FOLDERS = _names("""
    node_modules __pycache__ bower_components *.egg-info .eggs .venv .tox .nox .cache .next .nuxt .output .svelte-kit
    .turbo .parcel-cache .vite .astro .angular .docusaurus .expo .nyc_output .sass-cache .pytest_cache .mypy_cache
    .ruff_cache .hypothesis .ipynb_checkpoints .import_linter_cache .gradle .terraform .dsh-build .pnpm-store
    .dart_tool .stack-work .zig-cache .jekyll-cache dist-newstyle CMakeFiles cmake-build-* DerivedData htmlcov
    storybook-static playwright-report autom4te.cache __MACOSX
""")
"""Folders that only a tool makes. They are regenerable unless they hold tracked files."""

OUTPUT_FOLDERS = _names("""
    dist build out output target bin obj coverage tmp temp venv env _build _site build-* dist-* .build .tmp .temp
    cache vendor deps Pods generated gen lib es esm cjs public site test-results debug venv* .venv* *-build *_build
""")
"""Folders that people use too. A tool's mark makes one regenerable. One that git ignores may go once it is held."""

PARKING_FOLDERS = _names("tmp temp .tmp .temp out output")
"""Those of them in which people keep things of their own. Deep in the others, a key or a database is a package's."""

TOOL_FILES = _names("""
    *.pyc *.pyo *.o *.class *.gcda *.gcno *.tsbuildinfo .DS_Store Thumbs.db .coverage .coverage.* .eslintcache
    *.swp *.swo *.tmp *.aux *.pid npm-debug.log* yarn-error.log nohup.out CMakeCache.txt
    *.log ._* desktop.ini coverage.xml coverage.out lcov.info junit.xml *.synctex.gz *.fls *.fdb_latexmk *.toc
""")
"""Files that only a tool makes. Unless tracked, they may go once they are held."""

LEFTOVERS = _names("*.bak *.orig *.rej *~ *.obj")
"""Tools leave these, but so do people, and an `.obj` can be a 3D model. They too may go once they are held."""

BUILT_FILES = _names("""
    *.js *.mjs *.cjs *.map *.d.ts *.css *.so *.so.* *.dylib *.dll *.a *.lib *.d *.exe *.out *.bin *.wasm *.jar *.war
    *.whl *.tgz *.tar.gz *.zip *.vsix *.lock *-lock.* *.cache *.prof *.test *.generated.* *_pb2.py *.pb.go *.log.* *.obj
""")
"""Files that builds make. They may go if git ignores them and they are held."""

GENERATED_FILES = _names(
    "*.lock *-lock.* *.lockb go.sum *-env.d.ts *.generated.* *.gen.* *_pb2.py *.pb.go *.tsbuildinfo"
)
"""Files that are committed, though a tool writes them."""

PRECIOUS_FILES = _names("""
    .env .env.local .env.*.local .env.prod* .env.dev* .env.staging *.pem *.key *.p12 *.pfx *.jks *.keystore *.kdbx
    *.db *.sqlite *.sqlite3 *.tfstate *.tfvars secrets.* credentials.*
""")
"""Files that tend to be the only copy. Losing one is never ordinary work, unless git holds it."""

_BUILDERS = {
    "dist": ("package.json", "pyproject.toml", "setup.py"),
    "build": ("pyproject.toml", "setup.py", "CMakeLists.txt", "build.gradle*", "pubspec.yaml"),
    "coverage": ("package.json",),
    "target": ("Cargo.toml", "pom.xml", "build.sbt"),
    "bin": ("*.csproj",),
    "obj": ("*.csproj",),
    "_build": ("conf.py", "mix.exs", "dune-project"),
}
_MARKS = ("CACHEDIR.TAG", "pyvenv.cfg", "CMakeCache.txt", "conda-meta", "project.assets.json")


def marked_by_tool(folder: str) -> bool:
    """Whether a tool has left its mark of ownership in the folder."""
    return any(os.path.lexists(os.path.join(folder, mark)) for mark in _MARKS)


def built_by_neighbour(folder: str) -> bool:
    """Whether the manifest of a tool that owns this name lies beside the folder."""
    parent, name = os.path.split(folder)
    return any(glob.glob(manifest, root_dir=parent) for manifest in _BUILDERS.get(name, ()))


def looks_built(file: str) -> bool:
    name = os.path.basename(file)
    compiled_program = "." not in name and os.name != "nt" and os.access(file, os.X_OK)
    return compiled_program or bool(BUILT_FILES.match(name))
