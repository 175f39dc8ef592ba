# Runs the script in $1 with the shell in $0, and then prints the reports of its test runners.
own=$PATH PATH=$PATH:/usr/bin:/bin
reports=$(mktemp -d "${TMPDIR:-/tmp}/ultraplan.XXXXXX") || exit
trap 'rm -rf "$reports"' EXIT

cat > "$reports/preload.cjs" <<'END'
const program = process.argv[1] || '', report = `${__dirname}/${process.pid}.report`;
const given = (option) => process.argv.some((word) => word.startsWith(option));
const { ULTRAPLAN_ORIGIN: origin, ULTRAPLAN_WORKTREE: worktree } = process.env;
const borrowed = (file) => file.startsWith(`${origin}/`) && !file.startsWith(`${worktree}/`) && !file.startsWith(__dirname) && !file.includes('/node_modules/');
if (origin) process.on('exit', () => {
  const file = Object.keys(require.cache).find(borrowed);
  if (file) require('fs').writeFileSync(`${report}.borrowed.report`, `borrowed: ${file}\n`);
});
if (require('worker_threads').isMainThread && !process.env.ULTRAPLAN_WATCHED) {
  if (/\/jest(\.js)?$|react-scripts\/scripts\/test\.js$/.test(program) && !given('--json') && !given('--outputFile') && !process.argv.includes('--')) {
    process.env.ULTRAPLAN_WATCHED = '1';
    // When jest bails it writes no report.
    process.argv = process.argv.filter((word, i, all) => !/^(-b|--bail)(=.*)?$/.test(/^\d+$/.test(word) ? all[i - 1] : word));
    process.argv.push('--json', `--outputFile=${report}`, '--bail=0');
  } else if (/\/vitest(\.mjs)?$/.test(program) && !given('--outputFile') && !process.argv.includes('--')) {
    process.env.ULTRAPLAN_WATCHED = '1';
    process.argv.push(...(given('--reporter') ? [] : ['--reporter=default']), '--reporter=json', `--outputFile.json=${report}`);
  } else if (process.execArgv.includes('--test') && !process.env.NODE_TEST_CONTEXT) {
    process.on('exit', (code) => code && require('fs').writeFileSync(report, 'failed: node --test\n'));
  } else if (/\/_?mocha(\.js)?$|\/mocha\/lib\/cli/.test(program)) {
    const emitter = require('events').prototype, emit = emitter.emit, write = require('fs').writeFileSync, testResults = [];
    const statuses = { pass: 'passed', fail: 'failed', pending: 'skipped' };
    emitter.emit = function (event, test, error) {
      if (statuses[event] && test && test.fullTitle) {
        const failureMessages = error ? [`${error.name}: ${error.message}\n${error.stack}`] : [];
        testResults.push({ name: test.file, assertionResults: [{ fullName: test.fullTitle(), status: statuses[event], failureMessages }] });
      }
      if (event === 'fail' && test && test.parent && test.parent._bail) write(`${report}.bail.report`, 'a runner gave up\n');
      return emit.apply(this, arguments);
    };
    process.on('exit', () => testResults.length && write(report, JSON.stringify({ testResults })));
  }
}
END

cat > "$reports/sitecustomize.py" <<'END'
import os, sys, time
here = os.path.dirname(__file__)
def watch(name, describe):
    inner = getattr(unittest.TextTestResult, name)
    def note(self, *given):
        own = "%d %d" % (os.getpid(), id(self))
        if os.environ.setdefault("ULTRAPLAN_UNITTEST", own) == own:  # or else a test has started this run
            with open(os.path.join(here, "unittest.report"), "a", encoding="utf-8", errors="replace") as report:
                report.write(describe(self, *given) + "\n")
            if name == "stopTestRun":
                del os.environ["ULTRAPLAN_UNITTEST"]
        inner(self, *given)
    setattr(unittest.TextTestResult, name, note)
started = " ".join(getattr(sys, "orig_argv", [])[1:6])
if "test" in started and "pytest" not in started:
    import unittest
    watch("startTestRun", lambda result: "unittest began")
    watch("stopTestRun", lambda result: "" if result.shouldStop else "unittest finished")
    watch("addSuccess", lambda result, test: "%s ... ok" % test)
    watch("addSkip", lambda result, test, reason: "%s ... skipped %r" % (test, reason))
    def failed(result, test, error):
        kind = "FAIL" if issubclass(error[0], AssertionError) else "ERROR"
        return "==========\n%s: %s\n%s==========" % (kind, test, result._exc_info_to_string(error, test))
    watch("addFailure", failed)
    watch("addError", failed)
    watch("addSubTest", lambda result, test, case, error: failed(result, case, error) if error else "")
    watch("addUnexpectedSuccess", lambda result, test: "==========\nERROR: %s\n==========" % test)
if "PYTEST_CURRENT_TEST" not in os.environ:  # pytest expands this in the name of its report, so each call has its own
    os.environ["ULTRAPLAN_CALL"] = "%f" % time.time()
tree, copy = os.environ.get("ULTRAPLAN_TREE"), os.environ.get("ULTRAPLAN_COPY")
origin, worktree = os.environ.get("ULTRAPLAN_ORIGIN"), os.environ.get("ULTRAPLAN_WORKTREE")
def twin(path):  # the worktree's place for code of the checkout that it came from
    real = os.path.realpath(path) + "/"
    if real.startswith(origin + "/") and not real.startswith((worktree + "/", here)) and "/lib/python" not in real[len(origin):]:
        return worktree + real[len(origin):-1]
def own(path):  # an editable install, wherever it is, must lead to the worktree's code, or to the copy's
    if origin and os.path.exists(twin(path) or ""):
        path = twin(path)
    if tree and (path + "/").startswith(tree + "/") and os.path.exists(os.path.dirname(copy + path[len(tree):])):
        path = copy + path[len(tree):]
    return path
def tell_borrowed():
    for module in list(sys.modules.values()):
        file = object.__getattribute__(module, "__dict__").get("__file__") if isinstance(module, type(sys)) else None
        if isinstance(file, str) and file.endswith(".py") and twin(file):
            with open(os.path.join(here, "borrowed.report"), "a", encoding="utf-8", errors="replace") as report:
                return report.write("borrowed: %s\n" % file)
sys.path[:] = map(own, sys.path)
for name, finder in list(sys.modules.items()):
    if name.startswith("__editable__") and hasattr(finder, "MAPPING"):
        finder.MAPPING.update({package: own(folder) for package, folder in finder.MAPPING.items()})
if origin:
    __import__("atexit").register(tell_borrowed)
sys.path.remove(here)
this = sys.modules.pop("sitecustomize")
try:
    import sitecustomize
except ImportError:
    sys.modules["sitecustomize"] = this
END

# go and cargo write no report, so a stand-in for each notes a failure. What it starts finds the real ones.
mkdir "$reports/bin"
cat > "$reports/stand-in" <<'END'
#!/bin/sh
bin=${0%/*} runner=${0##*/}
case $PATH in *"$bin:"*) PATH=${PATH%%"$bin:"*}${PATH#*"$bin:"} ;; esac
[ "$1" = test ] || exec "$runner" "$@"
[ "$runner" = go ] && case $GOFLAGS in *-test.v*) ;; *) export GOFLAGS="$(go env GOFLAGS) -test.v" ;; esac
"$runner" "$@" && exit
status=$?
echo "failed: $runner test" >> "$bin/../exits.report"
case "$* $GOFLAGS" in *failfast*) echo 'a runner gave up' >> "$bin/../exits.report" ;; esac
exit "$status"
END
chmod +x "$reports/stand-in"
for runner in go cargo; do
  if (PATH=$own && command -v "$runner") > /dev/null; then
    ln -s ../stand-in "$reports/bin/$runner"
  fi
done

# A report that the project asks pytest for is left to it, and is read if it is in the tree.
junit="'--junitxml=$reports/pytest\${ULTRAPLAN_CALL}.report'"
if {
  printf '%s\n' "$PYTEST_ADDOPTS"
  find . \( -name .git -o -name node_modules -o -name .venv -o -name site-packages \) -prune -o -type f \
    \( -name '*pytest.ini' -o -name '*pytest.toml' -o -name pyproject.toml -o -name tox.ini -o -name setup.cfg \) -exec cat {} +
} 2>/dev/null | grep -Eq -e '--junit-?xml'; then
  junit=
fi

stored=$(sed -n 's/^GOFLAGS=//p' "${GOENV:-${XDG_CONFIG_HOME:-$HOME/.config}/go/env}" "$HOME/Library/Application Support/go/env" 2>/dev/null)

# A variable is left unset if the project would then act otherwise: where it gives one a value only if it has none,
# gives one a value that it does not export, or puts GOFLAGS among a command's words.
defaulted=$({
  printf '%s\n' "$1"
  find . -maxdepth 2 \( -name .git -o -name node_modules -o -name .venv \) -prune -o -type f \
    \( -iname '*makefile' -o -name '*.mk' -o -name '*.sh' -o -name package.json -o -path '*/scripts/*' -o -path '*/bin/*' \) -size -200 -exec cat {} +
} 2>/dev/null | grep -aEo -e '[A-Z_]+ *\?=' -e '\{[A-Z_]+:?[-=][^}]' -e 'ifndef +[A-Z_]+' -e '-z "?\$\{?[A-Z_]+' \
  -e '^[A-Z_]+( +[:+]?|[:+])=' -e '^[A-Z_]+=[^ ]*$' -e '\$[({]?GOFLAGS')
extend() {
  case $defaulted in *"$1"*) [ -n "$2" ] || return 0 ;; esac
  export "$1=$3"
}
(
  extend GOFLAGS "$GOFLAGS" "${GOFLAGS:-$stored} -test.v"
  extend PYTEST_ADDOPTS "$PYTEST_ADDOPTS" "$PYTEST_ADDOPTS $junit"
  extend NODE_OPTIONS "$NODE_OPTIONS" "$NODE_OPTIONS --require \"$reports/preload.cjs\""
  extend PYTHONPATH "$PYTHONPATH" "$reports${PYTHONPATH:+:$PYTHONPATH}"
  PATH=$reports/bin:$own exec "$0" -c -- "$1"
)
status=$?

printf '\036ultraplan-report:%s\n' "$(pwd -P)"
{
  ls -d "$reports"/*.report
  find . \( -name .git -o -name node_modules -o -name .venv \) -prune -o -name '*.xml' -type f -newer "$reports/preload.cjs" -exec grep -l '<testsuite' {} +
} 2>/dev/null | while IFS= read -r report; do
  cat "$report"
  printf '\n\036ultraplan-report:\n'
done
exit "$status"
