// DSH loads one classic script for a plugin. This one brings in the modules under web/.

/** @type {import("./web/types.js").Page} */ (/** @type {unknown} */ (globalThis)).__ModuleLoader__.load({
  id: "orbit-dsh",
  factory: (require) => ({
    inject: ["connection", "locale", "modelDirectories", "remote", "remote.commands", "sessions", "settingsScope", "slots"],
    async apply(ctx) {
      const address = "/orbit-web/mount.js";
      try {
        (await import(address)).mount(ctx, require("react"));
      } catch (error) {
        console.error("orbit: the web control did not load", error);
      }
    },
  }),
});
