version: "2"
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, forbidigo, gocritic, intrange, misspell, modernize, nolintlint, revive, unconvert, usestdlibvars]
  settings:
    misspell:
      ignore-rules: [cancelled, cancelling, behaviour]
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^time\.(Now|Since|Until|Sleep|After|AfterFunc|Tick|NewTimer|NewTicker)$
          msg: the clock is an effect; go through the gateway
        - pattern: ^context\.With(Timeout|Deadline)(Cause)?$
          msg: the clock is an effect; go through the gateway
    depguard:
      rules:
        pure:
          files: ["**/supervisor/*.go", "**/roles/*.go", "**/moa/*.go", "!$test"]
          deny:
            - {pkg: os, desc: effects go through the gateway}
            - {pkg: net, desc: effects go through the gateway}
            - {pkg: syscall, desc: effects go through the gateway}
            - {pkg: path/filepath, desc: effects go through the gateway}
            - {pkg: math/rand, desc: effects go through the gateway}
            - {pkg: crypto/rand, desc: effects go through the gateway}
        # A package imports only lower rows of docs/architecture.md.
        kernel:
          files: ["${base-path}/kernel/**", "!$test"]
          deny:
            - pkg: github.com/orbit/orbit/state
            - pkg: github.com/orbit/orbit/settings
            - pkg: github.com/orbit/orbit/guards
            - pkg: github.com/orbit/orbit/internal/sandbox
            - pkg: github.com/orbit/orbit/internal/checkpoint
            - pkg: github.com/orbit/orbit/tools
            - pkg: github.com/orbit/orbit/internal/workspace
            - pkg: github.com/orbit/orbit/roles
            - pkg: github.com/orbit/orbit/moa
            - pkg: github.com/orbit/orbit/supervisor
            - pkg: github.com/orbit/orbit/controller
            - pkg: github.com/orbit/orbit/cmd
        state:
          files: ["${base-path}/state/**", "!$test"]
          deny:
            - pkg: github.com/orbit/orbit/kernel
            - pkg: github.com/orbit/orbit/settings
            - pkg: github.com/orbit/orbit/guards
            - pkg: github.com/orbit/orbit/internal/sandbox
            - pkg: github.com/orbit/orbit/internal/checkpoint
            - pkg: github.com/orbit/orbit/tools
            - pkg: github.com/orbit/orbit/internal/workspace
            - pkg: github.com/orbit/orbit/roles
            - pkg: github.com/orbit/orbit/moa
            - pkg: github.com/orbit/orbit/supervisor
            - pkg: github.com/orbit/orbit/controller
            - pkg: github.com/orbit/orbit/cmd
        settings:
          files: ["${base-path}/settings/**", "!$test"]
          deny:
            - pkg: github.com/orbit/orbit/kernel
            - pkg: github.com/orbit/orbit/state
            - pkg: github.com/orbit/orbit/guards
            - pkg: github.com/orbit/orbit/internal/sandbox
            - pkg: github.com/orbit/orbit/internal/checkpoint
            - pkg: github.com/orbit/orbit/tools
            - pkg: github.com/orbit/orbit/internal/workspace
            - pkg: github.com/orbit/orbit/roles
            - pkg: github.com/orbit/orbit/moa
            - pkg: github.com/orbit/orbit/supervisor
            - pkg: github.com/orbit/orbit/controller
            - pkg: github.com/orbit/orbit/cmd
        guards:
          files: ["${base-path}/guards/**", "!$test"]
          deny:
            - pkg: github.com/orbit/orbit/internal/sandbox
            - pkg: github.com/orbit/orbit/internal/checkpoint
            - pkg: github.com/orbit/orbit/tools
            - pkg: github.com/orbit/orbit/internal/workspace
            - pkg: github.com/orbit/orbit/roles
            - pkg: github.com/orbit/orbit/moa
            - pkg: github.com/orbit/orbit/supervisor
            - pkg: github.com/orbit/orbit/controller
            - pkg: github.com/orbit/orbit/cmd
        sandbox:
          files: ["${base-path}/internal/sandbox/**", "!$test"]
          deny:
            - pkg: github.com/orbit/orbit/guards
            - pkg: github.com/orbit/orbit/internal/checkpoint
            - pkg: github.com/orbit/orbit/tools
            - pkg: github.com/orbit/orbit/internal/workspace
            - pkg: github.com/orbit/orbit/roles
            - pkg: github.com/orbit/orbit/moa
            - pkg: github.com/orbit/orbit/supervisor
            - pkg: github.com/orbit/orbit/controller
            - pkg: github.com/orbit/orbit/cmd
        checkpoint:
          files: ["${base-path}/internal/checkpoint/**", "!$test"]
          deny:
            - pkg: github.com/orbit/orbit/guards
            - pkg: github.com/orbit/orbit/internal/sandbox
            - pkg: github.com/orbit/orbit/tools
            - pkg: github.com/orbit/orbit/internal/workspace
            - pkg: github.com/orbit/orbit/roles
            - pkg: github.com/orbit/orbit/moa
            - pkg: github.com/orbit/orbit/supervisor
            - pkg: github.com/orbit/orbit/controller
            - pkg: github.com/orbit/orbit/cmd
        tools:
          files: ["${base-path}/tools/**", "!$test"]
          deny:
            - pkg: github.com/orbit/orbit/internal/workspace
            - pkg: github.com/orbit/orbit/roles
            - pkg: github.com/orbit/orbit/moa
            - pkg: github.com/orbit/orbit/supervisor
            - pkg: github.com/orbit/orbit/controller
            - pkg: github.com/orbit/orbit/cmd
        workspace:
          files: ["${base-path}/internal/workspace/**", "!$test"]
          deny:
            - pkg: github.com/orbit/orbit/tools
            - pkg: github.com/orbit/orbit/roles
            - pkg: github.com/orbit/orbit/moa
            - pkg: github.com/orbit/orbit/supervisor
            - pkg: github.com/orbit/orbit/controller
            - pkg: github.com/orbit/orbit/cmd
        roles:
          files: ["${base-path}/roles/**", "!$test"]
          deny:
            - pkg: github.com/orbit/orbit/moa
            - pkg: github.com/orbit/orbit/supervisor
            - pkg: github.com/orbit/orbit/controller
            - pkg: github.com/orbit/orbit/cmd
        moa:
          files: ["${base-path}/moa/**", "!$test"]
          deny:
            - pkg: github.com/orbit/orbit/supervisor
            - pkg: github.com/orbit/orbit/controller
            - pkg: github.com/orbit/orbit/cmd
        supervisor:
          files: ["${base-path}/supervisor/**", "!$test"]
          deny:
            - pkg: github.com/orbit/orbit/controller
            - pkg: github.com/orbit/orbit/cmd
        controller:
          files: ["${base-path}/controller/**", "!$test"]
          deny:
            - pkg: github.com/orbit/orbit/cmd
  exclusions:
    presets: [std-error-handling]
    rules:
      - linters: [forbidigo]
        path-except: ^(supervisor|roles|moa)/
      - linters: [forbidigo]
        path: _test\.go$
formatters:
  enable: [gofmt, goimports]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
