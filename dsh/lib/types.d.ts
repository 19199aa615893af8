// The parts of DSH that the plugin uses, and the messages of the link.

export interface Config {
  binary?: string;
  registerTool?: boolean;
  slashCommand?: boolean;
}

export interface Route {
  provider: string;
  model: string;
  reasoningEffort?: string;
}

export type Block =
  | { type: "text" | "reasoning"; text: string }
  | { type: "image"; attachment: unknown }
  | { type: "tool-call"; id: string; name: string; arguments: string }
  | { type: "tool-result"; toolCallId?: string; content: Block[] };

export interface Message {
  id: string;
  role: string;
  source: { kind: string; [detail: string]: unknown };
  content: Block[];
}

export interface Failure {
  code: string;
  message: string;
  status?: number;
  providerRetryAfterMs?: number;
}

export type Chunk =
  | { type: "block-start"; index: number; blockType: string }
  | { type: "text-delta"; index: number; text: string }
  | { type: "block-end"; index: number; block: Block }
  | { type: "usage"; usage: Partial<Record<`${"input" | "output" | "cacheRead" | "cacheWrite"}Tokens`, number>> }
  | { type: "finish"; reason: { kind: string; failure?: Failure }; replayState?: unknown };

export interface StreamOptions extends Route {
  messages: Message[];
  system?: string;
  tools?: object[];
  signal?: AbortSignal;
  purpose?: string;
}

export interface SessionEvent {
  type: string;
  data: Partial<Message> & { name?: string; args?: string };
}

export interface Session {
  id: string;
  header: { cwd?: string; origin?: string };
  events: readonly SessionEvent[];
  requestHeader(): { config: Route } | undefined;
}

export interface Agent {
  session: Session;
  status: "idle" | "running";
  followup(message: Message): void;
}

export interface CommandResult {
  kind: "success" | "error";
  text?: string;
}

export interface Execution {
  name: string;
  agent?: Agent;
  signal: AbortSignal;
}

export type RpcResult<T> = { ok: true; value: T } | { ok: false; error: { message: string } };

export interface Services {
  agentDefaultModel: { currentSelection(): Route };
  agents: { get(id: string): Agent | undefined };
  apiProxy: { sessions: { models(request: object): Promise<{ result: RpcResult<{ current: Route }> }> } };
  attachments: { saveImage(image: { data: Uint8Array; mediaType: string }): Promise<unknown> };
  commands: {
    register(command: {
      name: string;
      description: string;
      input?: { hint: string };
      handler(invocation: { agent: Agent; rawInput: string }): CommandResult | Promise<CommandResult>;
    }): void;
  };
  connection: {
    rpc: {
      handle(
        channel: string,
        handler: (endpoint: string, payload: { sessionId?: unknown } | null) => Promise<RpcResult<unknown>>,
        options: { authority: string },
      ): void;
    };
  };
  goals: { get(agent: Agent): { phase: string } | undefined };
  headlessStartup: object;
  launchEnvironment: { get(name: string): { source: string } | undefined };
  llm: {
    listProviders(): { id: string }[];
    listModels(provider: string): Promise<{ id: string }[]>;
    resolveModelInfo(
      provider: string,
      model: string,
    ): Promise<{ context?: { contextWindow: number }; reasoning?: { efforts: { id: string }[] }; inputModalities?: string[] }>;
    stream(options: StreamOptions): AsyncIterable<Chunk>;
  };
  sandboxPolicy: { resolve(request: { session?: Session }): { mode: string } };
  sessionProjections: { register(projection: object): void };
  settings: { register(namespace: string, schema: unknown): void; get(namespace: string): Config | undefined };
  tools: { register(tool: object): void };
  web: { search(request: { query: string }, signal: AbortSignal): Promise<{ sources: object[] }> };
  webServer: { register(route: { kind: "exact"; path: string; handler: import("node:http").RequestListener }): () => void };
}

type Waterfall<Payload, Decision> = (payload: Payload, next: () => Decision) => Decision;

export interface Events {
  "agent/pre-step": Waterfall<
    { agent: Agent; messages: Message[]; signal: AbortSignal },
    Promise<{ kind: string; messages?: Message[] }>
  >;
  "agent/request-error": Waterfall<{ signal: AbortSignal }, Promise<unknown>>;
  "llm/stream": Waterfall<StreamOptions, AsyncIterable<Chunk>>;
  "session/event": (session: Session) => void;
  "tools/pre-execute": Waterfall<Execution, Promise<{ kind: string; reason?: string }>>;
}

export interface Context extends Services {
  baseUrl: string;
  get<Name extends keyof Services>(name: Name): Services[Name] | undefined;
  on<Name extends keyof Events>(name: Name, listener: Events[Name], options?: { prepend: boolean }): () => void;
  inject(services: string[], mount: (scope: Context) => void): void;
  provide(name: string, service: unknown): void;
  effect(start: () => () => void): void;
}

/** Where a call is made, and who follows it. An agent brings its folder, model and permission mode. */
export interface CallOptions {
  agent?: Agent;
  cwd?: string;
  model?: Route;
  signal?: AbortSignal;
  onProgress?(markdown: string): void;
}

export interface Outcome {
  ok: boolean;
  text: string;
  value?: { refusal?: string; harmless?: boolean; [key: string]: unknown };
}

export interface Finding {
  name: string;
  status: "pass" | "warn" | "fail";
  detail: string;
}

/** The methods that Orbit may ask of the host. Each knows the shape of its own parameters. */
export type Lender = Record<string, (params: never, signal: AbortSignal) => Promise<unknown>>;

export interface OrbitMessage {
  role: string;
  content?: string;
  reasoning?: string;
  images?: string[];
  tool_calls?: { id: string; name: string; arguments: string }[];
  tool_call_id?: string;
  host_state?: { replayState: unknown; layout: { type: string; length: number }[] };
}

export interface Continuation {
  provider: string;
  model: string;
  effort?: string;
  slot: number;
  keep: number;
  messages: OrbitMessage[];
  tools?: object[];
}
