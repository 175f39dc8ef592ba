# The scenes that are always the same. Each beat is one answer of the model: what
# it says, the files that it reads, what it finds, and any other calls.
# The "at" function cites the line of the sample that holds a text.

scan:
  - say: I will look at the routes and what wraps them before I ask anything.
    read: [api/router.go, api/middleware.go]
  - say: Nothing limits a caller yet. Let me see how errors go out, and what the history says.
    read: [api/respond.go]
    calls:
      - {name: git, input: {args: [log, --oneline, -n5]}}
  - say: Three things are yours to decide.
    calls:
      - name: ask_user
        input:
          questions:
            - header: Client
              question: The API has no keys or logins. What should count as one client?
              options:
                - {label: An IP address, description: "clientIP() gives it today; an office behind one address shares a limit"}
                - {label: An API key, description: "Fairer, but keys would have to be issued first"}
                - {label: Everyone together, description: "Protects the server, but one caller can starve the rest"}
            - header: Refusal
              question: What should go with the 429 when a client is refused?
              multi_select: true
              options:
                - {label: A Retry-After header, description: Well-behaved clients then back off by themselves}
                - {label: A JSON error, description: In the shape of the other errors}
                - {label: A line in the log, description: Noisy while a flood lasts}
            - header: Limit
              question: How many requests a minute does your busiest honest client make?

brief:
  - say: That is enough to go on. Every public route is affected, so I rate this as major.
    calls:
      - name: finish_interview
        input:
          summary: Limit each client of the public API, and answer the excess with 429, Retry-After and a JSON error.
          size: major
          kind: feature
          missions:
            - "Feature trace: follow a request from main.go to the store, and find what a limiter can reuse."
            - "Impact: find who calls Routes and who depends on its answers."
            - "Breadth: find the tests, their helpers, and the features that a limiter should resemble."
          constraints: [The standard library only.]
          assumptions: ["The model is scripted: whatever you answered, it plans 60 requests a minute for each IP address."]
          success_criteria: [The 61st request in a burst gets 429., Other clients are still served.]

Feature trace:
  - say: Starting where a request comes in.
    read: [main.go, api/router.go]
  - say: One function builds every route. Now for what runs around the handlers.
    found:
      Coupling: "`Routes()` at {{at "api/router.go" "func Routes"}} builds every route, so one wrapper there reaches them all."
    read: [api/middleware.go]
  - say: The caller's address is worked out already. Next, the way out.
    found:
      Reusable code: "`clientIP()` at {{at "api/middleware.go" "func clientIP"}} gives the caller's address, also behind the balancer."
    read: [api/handlers.go, api/respond.go]
  - say: Errors have one shape.
    last: true
    found:
      Reusable code: "`writeError()` at {{at "api/respond.go" "func writeError"}} sends a status with a JSON error."

Impact:
  - say: Searching for the callers of Routes.
    calls:
      - {name: Grep, input: {pattern: 'Routes\(', output_mode: content}}
  - say: There are two. Reading the one that serves.
    read: [main.go]
  - say: It builds the handler once. Is any state shared between processes?
    found:
      Coupling: "{{at "main.go" "api.Routes"}} builds the handler once, so counters inside it live as long as the process."
    read: [store/store.go]
  - say: All state is in memory.
    last: true
    found:
      Patterns: "Shared state sits in memory behind a mutex, as at {{at "store/store.go" "sync.Mutex"}}. There is no database to count in."

Breadth:
  - say: Listing the tests.
    calls:
      - {name: Glob, input: {pattern: "**/*_test.go"}}
  - say: There is one test file.
    read: [api/router_test.go]
  - say: Its helpers can play several clients. Now for a feature to imitate.
    found:
      Tests: "`get()` at {{at "api/router_test.go" "func get"}} sends a request as any client, without a network."
    read: [api/middleware.go, README.md]
  - say: The logger is the model to follow.
    last: true
    found:
      Similar features: "`withLogging()` at {{at "api/middleware.go" "func withLogging"}} wraps a handler, as a limiter would."
      Patterns: "The routes are documented in one table, at {{at "README.md" "| Route"}}."

Simplicity:
  - say: Looking for the least that would do.
    read: [api/router.go, api/middleware.go]
  - say: A counter and a deadline for each client are enough.
    calls:
      - name: propose_approach
        input:
          name: Fixed window
          description: "Count each client's requests, and start again after a minute. Wrap the handler in {{at "api/router.go" "func Routes"}}, and key by `clientIP()` at {{at "api/middleware.go" "func clientIP"}}."
          pros: [The least code, Easy to explain to clients]
          cons: [Twice the limit can pass around the end of a window]
          critical_files: &critical [api/limit.go (new), api/router.go, api/middleware.go]

Performance:
  - say: Checking what each request costs today.
    read: [api/middleware.go, api/handlers.go]
  - say: The store's locking shows what is acceptable here.
    read: [store/store.go]
  - say: Two numbers for each client give a steady rate in constant time.
    calls:
      - name: propose_approach
        input:
          name: Token bucket
          description: "Give each client a bucket of 60 tokens that refills by one a second, worked out when a request comes. Wrap the handler in {{at "api/router.go" "func Routes"}}, and refuse with `writeError()` at {{at "api/respond.go" "func writeError"}}."
          pros: [Constant time and memory for each client, "Allows a burst, then a steady rate"]
          cons: [The refill arithmetic takes a moment to follow]
          critical_files: *critical

Maintainability:
  - say: Seeing how this would be tested.
    read: [api/router_test.go, api/router.go]
  - say: A list of times says exactly what the rule says.
    calls:
      - name: propose_approach
        input:
          name: Sliding log
          description: "Keep the times of each client's requests in the last minute, and refuse when there are 60. Wrap the handler in {{at "api/router.go" "func Routes"}}, and test through `get()` at {{at "api/router_test.go" "func get"}}."
          pros: [Exact in every minute, Reads like the rule that it enforces]
          cons: [Keeps up to 60 times for each client]
          critical_files: *critical

confirm:
  - say: Confirming the lines that the plan will cite.
    read: [api/router.go, api/respond.go]

inspect:
  - say: Checking each signature that the plan relies on.
    read: [api/router.go, api/middleware.go, api/respond.go]
  - say: They hold. Who else calls this server?
    read: [deploy/balancer.yaml]

FAIL:
  - say: The balancer is a client too, and a busy one.
    calls:
      - name: report_verdict
        input:
          verdict: FAIL
          issues:
            - "Wrapping the whole mux also limits /healthz ({{at "api/router.go" "/healthz"}}). The balancer polls it 120 times a minute ({{at "deploy/balancer.yaml" "interval"}}), so it would get 429 and take the server out of service."

PASS:
  - say: The health check is outside the limit, and the test covers that.
    calls:
      - {name: report_verdict, input: {verdict: PASS}}
