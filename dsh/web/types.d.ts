// The parts of DSH's web client, and of its React, that the control uses.

import type { Route, RpcResult } from "../lib/types.js";

export type { Route };

export interface React {
  createElement<Props>(type: (props: Props) => unknown, props: Props): unknown;
  createElement(type: string, props: object | null, ...children: unknown[]): unknown;
  useEffect(effect: () => void | (() => void), dependencies: unknown[]): void;
  useLayoutEffect: React["useEffect"];
  useRef<T>(initial: T): { current: T };
  useState<T>(initial: T): [T, (next: T) => void];
  useSyncExternalStore<T>(subscribe: (listener: () => void) => () => void, read: () => T): T;
}

export interface Store<T> {
  getSnapshot(): T;
  subscribe(listener: () => void): () => void;
}

export interface Model {
  id: string;
  name: string;
  reasoning?: { efforts: { id: string; name: string }[]; defaultEffort?: string };
}

export interface Catalogue {
  current: Route | null;
  groups: { id: string; name: string; models: Model[] }[];
}

export interface Directory {
  store: Store<Catalogue>;
  load(): Promise<unknown>;
  select(route: Route): Promise<void>;
}

/** A route as settings.yaml may hold it. */
export type SavedRoute = Partial<Route> | string | null | undefined;

export interface MoaSettings {
  enabled?: boolean;
  candidateCount?: number;
  candidates?: SavedRoute[];
  judge?: SavedRoute;
  peerCritique?: boolean;
  maxMoaSteps?: number;
}

export interface Settings {
  commander?: SavedRoute;
  watchdog?: SavedRoute;
  moa?: MoaSettings;
}

export interface SettingsScope extends Store<{ value?: Settings }> {
  set(field: string, value: unknown): Promise<void>;
}

export interface Snapshot {
  phase: string;
  status: string;
  loop: { used: number; max: number };
  currentStep?: { id: string };
  moa?: { candidates: { index: number; model: string; ok: boolean }[]; winningCandidate?: number };
}

export interface View {
  commander?: Route;
  watchdog?: Route;
  problem?: string;
  snapshot?: Snapshot | null;
}

export type Translate = (key: string) => string;

export interface ControlProps {
  t: Translate;
  useProjection(key: "orbitSession"): { enabled: boolean } | undefined;
  useSession<T>(select: (session: { running: boolean }) => T): T;
  isSubagent: boolean;
  directory: Directory;
  scope: SettingsScope;
  fetchView(): Promise<View>;
  toggle(enabled: boolean): Promise<void>;
}

/** What every page of the menu gets. */
export interface PageProps {
  t: Translate;
  catalogue: Catalogue;
  settings: Settings;
  save(field: keyof Settings, valueFrom: (latest: Settings) => unknown): void;
  pick(choice: Choice): void;
}

/** A model that is being chosen. */
export interface Choice {
  title: string;
  current?: Route;
  save(route: Route): void;
}

export interface ClientContext {
  connection: { rpc: { call(channel: string, endpoint: string, payload: object): Promise<RpcResult<View>> } };
  effect(start: () => () => void): void;
  locale: { register(namespace: string, words: object): () => void };
  modelDirectories: { directoryFor(sessionId: string): Directory };
  remote: { commands: { execute(sessionId: string, line: string, images: never[]): Promise<RpcResult<unknown>> } };
  sessions: { subagentAddress(sessionId: string): unknown };
  settingsScope: { bind(options: { namespace: string }): SettingsScope };
  slots: { inject(slot: string, register: () => unknown): void; register(entry: object, component: unknown): unknown };
}

export interface Page {
  __ModuleLoader__: {
    load(plugin: { id: string; factory(require: (name: "react") => React): { inject: string[]; apply(ctx: ClientContext): Promise<void> } }): void;
  };
}
