# Every section of Orbit's file.
orbit:
  providers:
    lab:
      baseURL: "http://127.0.0.1:9000/v1"
      apiKeyEnv: LAB_KEY
      contextWindow: 65536
      extraBody: {top_k: 20}
      models:
        tiny: {contextWindow: 8192, textOnly: true, extraBody: {seed: 1}}
  commander: {provider: lab, model: large, reasoningEffort: high}
  executor: lab/tiny
  watchdog:
    provider: lab
    model: tiny
  executorTimeoutMs: 1000
  commanderTimeoutsMs: [2000, 3000, 4000]
  checkTimeoutMs: 5000
  testGlobs: ["spec/**"]
  sandbox:
    writable: [~/cache]
    env: [CC, CFLAGS]
    network: true
  keepRuns: 7
  moa: {enabled: true, candidateCount: 2, candidates: [lab/a, lab/b], judge: lab/large}
  prices:
    Lab/Large: {input: 1.5, output: 6, cacheHit: 0.1}
  web:
    allowHosts: [Wiki.Internal, "::1", "127.0.0.1:3000"]
    search: {kind: brave}
  browser: {path: ~/bin/chrome}
  governance: strict
  adapters:
    tickets: {kind: mcp, command: [tickets-mcp, --root, ~/tickets], env: [TICKETS_TOKEN], timeoutMs: 9000}
    pets: {kind: openapi, spec: pets.json, baseURL: "https://pets.example", headers: {X-Team: café}}
    greeter: {kind: js, module: ./greeter.mjs, minFidelity: reduced, config: {names: [a, null], loud: true}}
  hooks:
    onPause: echo paused
    onFinish: ~/bin/done
  executorTools: [read, bash]
  watchdogTools: []
  registerGuards: false
