# Runs the script in $1 with the shell in $0, and then prints the reports of its test runners.
own=$PATH PATH=$PATH:/usr/bin:/bin
reports=$(mktemp -d "${TMPDIR:-/tmp}/ultraplan.XXXXXX") || exit
trap 'rm -rf "$reports"' EXIT

cat > "$reports/preload.cjs" <<'END'
const program = process.argv[1] || '', report = `${__dirname}/${process.pid}.report`;
const given = (option) => process.argv.some((word) => word.startsWith(option));
if (require('worker_threads').isMainThread && !process.env.ULTRAPLAN_WATCHED) {
  if (/\/jest(\.js)?$|react-scripts\/scripts\/test\.js$/.test(program) && !given('--json') && !given('--outputFile') && !process.argv.includes('--')) {
    process.env.ULTRAPLAN_WATCHED = '1';
    process.argv.push('--json', `--outputFile=${report}`);
  } else if (/\/vitest(\.mjs)?$/.test(program) && !given('--outputFile') && !process.argv.includes('--')) {
    process.env.ULTRAPLAN_WATCHED = '1';
    process.argv.push(...(given('--reporter') ? [] : ['--reporter=default']), '--reporter=json', `--outputFile.json=${report}`);
  } else if (/\/_?mocha(\.js)?$|\/mocha\/lib\/cli/.test(program)) {
    const emitter = require('events').prototype, emit = emitter.emit, write = require('fs').writeFileSync, testResults = [];
    const statuses = { pass: 'passed', fail: 'failed', pending: 'pending' };
    emitter.emit = function (event, test, error) {
      if (statuses[event] && test && test.fullTitle) {
        const failureMessages = error ? [`${error.name}: ${error.message}\n${error.stack}`] : [];
        testResults.push({ name: test.file, assertionResults: [{ fullName: test.fullTitle(), status: statuses[event], failureMessages }] });
      }
      return emit.apply(this, arguments);
    };
    process.on('exit', () => testResults.length && write(report, JSON.stringify({ testResults })));
  }
}
END

cat > "$reports/sitecustomize.py" <<'END'
import os, sys
here = os.path.dirname(__file__)
def watch(name, word):
    inner = getattr(unittest.TextTestResult, name)
    def note(self, test, *reason):
        with open(os.path.join(here, "unittest.report"), "a", encoding="utf-8") as report:
            report.write(" ".join([str(test), "...", word, *map(repr, reason)]) + "\n")
        inner(self, test, *reason)
    setattr(unittest.TextTestResult, name, note)
started = " ".join(getattr(sys, "orig_argv", [])[1:6])
if "test" in started and "pytest" not in started:
    import unittest
    watch("addSuccess", "ok")
    watch("addSkip", "skipped")
sys.path.remove(here)
this = sys.modules.pop("sitecustomize")
try:
    import sitecustomize
except ImportError:
    sys.modules["sitecustomize"] = this
END

stored=$(sed -n 's/^GOFLAGS=//p' "${GOENV:-${XDG_CONFIG_HOME:-$HOME/.config}/go/env}" "$HOME/Library/Application Support/go/env" 2>/dev/null)
PATH=$own GOFLAGS="${GOFLAGS:-$stored} -test.v" PYTEST_ADDOPTS="$PYTEST_ADDOPTS '--junitxml=$reports/pytest.report'" \
  NODE_OPTIONS="$NODE_OPTIONS --require \"$reports/preload.cjs\"" PYTHONPATH="$reports${PYTHONPATH:+:$PYTHONPATH}" "$0" -c -- "$1"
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
