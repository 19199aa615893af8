/** @import { React, Store } from "./types.js" */

/** DSH's own React, which only its module loader can supply. @type {React} */
export let react;
/** @type {React["createElement"]} */
export let h;

/** @param {React} lent */
export function borrowReact(lent) {
  react = lent;
  h = lent.createElement;
}

/** @template T @param {Store<T>} store */
export const useStore = (store) =>
  react.useSyncExternalStore(
    (listener) => store.subscribe(listener),
    () => store.getSnapshot(),
  );
