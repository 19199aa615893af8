/**
 * Any element. Which of a form control's members it has is tested with matches().
 * @typedef {HTMLElement & Pick<HTMLInputElement, "labels" | "value" | "placeholder" | "type" | "checked" | "disabled">
 *   & Partial<Pick<HTMLInputElement, "select">> & Pick<HTMLSelectElement, "options">} Control
 */

/**
 * The part of a step that runs in the page. It returns an `answer` (steps.go),
 * and is called again while that holds a problem that waiting may solve.
 * @param {{action: string, selector: string, text?: string, url?: string}} step
 */
// eslint-disable-next-line no-unused-vars -- steps.go calls it
function perform({ action, selector, text = "", url }) {
  const CONTROLS = "a[href], button, input, select, textarea, summary, [contenteditable], [onclick]," +
    "[role=button], [role=link], [role=tab], [role=menuitem], [role=checkbox], [role=option]";
  const MAX_CONTROLS = 300;
  const MAX_TEXT = 100000;

  /** @type {(root: ParentNode, css: string) => Control[]} */
  const all = (root, css) => /** @type {Control[]} */ ([...root.querySelectorAll(css)]);
  const body = /** @type {Control} */ (document.body ?? document.documentElement);
  const page = { url: location.href, title: document.title };
  /** @param {string | null} s */
  const squeeze = (s) => (s ?? "").replace(/\s+/g, " ").trim();
  /** @param {Control} el */
  const textOf = (el) => el.innerText ?? el.textContent;
  /** @param {Control} el */
  const visible = (el) => el.getClientRects().length > 0 && getComputedStyle(el).visibility !== "hidden";
  /** @param {string} problem */
  const notYet = (problem) => ({ problem });
  /** @param {string} problem */
  const never = (problem) => ({ problem, final: true });

  /** @param {Control} el */
  const label = (el) => squeeze(el.getAttribute("aria-label") || el.labels?.[0]?.innerText ||
    (el.matches("input[type=submit], input[type=button]") && el.value) ||
    (!el.matches("select") && textOf(el)) || el.placeholder || el.title || el.querySelector("img")?.alt || "");

  function find() {
    if (!selector.startsWith("text=")) {
      const matches = all(document, selector);
      return matches.find(visible) ?? matches[0];
    }
    const wanted = squeeze(selector.slice(5)).replace(/^(["'])(.*)\1$/, "$2");
    const controls = all(document, CONTROLS).filter(visible);
    /** @param {Control} el */
    const holds = (el) => visible(el) && squeeze(textOf(el)).includes(wanted);
    /** @type {(el: Control) => Control} */
    const innermost = (el) => {
      const child = all(el, ":scope > *").find(holds);
      return child ? innermost(child) : el;
    };
    return controls.find((el) => label(el) === wanted) ?? controls.find((el) => label(el).includes(wanted)) ??
      (holds(body) ? innermost(body) : undefined);
  }

  /**
   * The shortest of the usual selectors that matches el alone.
   * @param {Element} el
   * @returns {string}
   */
  function selectorOf(el) {
    const tag = CSS.escape(el.localName);
    if (el === document.body || !el.parentElement) return tag;
    const candidates = el.id ? ["#" + CSS.escape(el.id)] : [];
    for (const name of ["data-testid", "name", "aria-label", "href"]) {
      const value = el.getAttribute(name);
      if (value && /^[^"\\\n\r\f]{1,80}$/.test(value)) candidates.push(`${tag}[${name}="${value}"]`);
    }
    const unique = [...candidates, tag].find((candidate) => document.querySelectorAll(candidate).length === 1);
    const twins = [...el.parentElement.children].filter((other) => other.localName === el.localName);
    return unique ?? `${selectorOf(el.parentElement)} > ${tag}${twins.length > 1 ? `:nth-of-type(${twins.indexOf(el) + 1})` : ""}`;
  }

  /** @param {Control} el */
  function describe(el) {
    /** @param {string} s */
    const quote = (s) => JSON.stringify(s.slice(0, 80).toWellFormed());
    const parts = [el.matches("input") ? el.type : el.getAttribute("role") ?? el.localName, quote(label(el))];
    if (el.matches("[type=checkbox], [type=radio]")) parts.push(el.checked ? "checked" : "unchecked");
    else if (el.matches("input:not([type=password], [type=submit], [type=button]), textarea, select") && el.value) parts.push("value=" + quote(el.value));
    if (el.matches("select")) parts.push("options: " + optionsOf(el));
    if (el.disabled) parts.push("disabled");
    return `${selectorOf(el)} | ${parts.join(" ")}`;
  }

  /** @param {Control} el */
  const optionsOf = (el) => [...el.options].slice(0, 30).map((option) => squeeze(option.label)).join(", ");

  /**
   * Sets a value past a framework's own setter, which would hide the change from it.
   * @param {Control} el
   * @param {string} value
   */
  function assign(el, value) {
    Object.getOwnPropertyDescriptor(Object.getPrototypeOf(el), "value")?.set?.call(el, value);
    if (el.value !== value) return never(`the field does not take the value ${JSON.stringify(value)}`);
    for (const type of ["input", "change"]) el.dispatchEvent(new Event(type, { bubbles: true }));
    return page;
  }

  /** @param {Control} el */
  function expect(el) {
    if (url && !location.href.includes(url)) return notYet(`the address is ${location.href}`);
    const shown = squeeze(el.matches("input, textarea") ? el.value : textOf(el));
    return shown.includes(squeeze(text)) ? page : notYet(`the text is not there; what is shown starts: ${shown.slice(0, 500)}`);
  }

  /** @type {Record<string, (el: Control) => object>} */
  const actions = {
    look: () => page,
    wait: expect,
    assertText: expect,
    assertUrl: expect,
    screenshot(el) {
      if (selector) el.scrollIntoView({ behavior: "instant" });
      return page;
    },
    snapshot(el) {
      const shown = all(el, CONTROLS).filter(visible);
      const controls = shown.slice(0, MAX_CONTROLS).map(describe);
      if (shown.length > MAX_CONTROLS) controls.push(`and ${shown.length - MAX_CONTROLS} more`);
      return { ...page, controls, text: textOf(el).replace(/\n\s*\n/g, "\n").trim().slice(0, MAX_TEXT) };
    },
    click(el) {
      el.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
      const box = el.getClientRects()[0];
      const x = (Math.max(box.left, 0) + Math.min(box.right, innerWidth)) / 2;
      const y = (Math.max(box.top, 0) + Math.min(box.bottom, innerHeight)) / 2;
      const top = document.elementFromPoint(x, y);
      if (!el.contains(top) && top?.closest("label")?.control !== el) {
        return notYet(`${selector} is covered by ${top ? selectorOf(top) : "the edge of the window"}`);
      }
      el.closest("a[target=_blank], form[target=_blank]")?.setAttribute("target", "_self"); // there is one tab
      return { ...page, x, y };
    },
    type(el) {
      if (!selector || el === document.activeElement) return page;
      el.focus();
      getSelection()?.modify("move", "forward", "documentboundary");
      return page;
    },
    fill(el) {
      if (el.matches("[type=date], [type=time], [type=datetime-local], [type=month], [type=week], [type=color], [type=range]")) return assign(el, text);
      if (!el.matches(":read-write")) return notYet(`${selector} is no editable text field; use click or select`);
      el.focus();
      if (el.select) el.select();
      else getSelection()?.selectAllChildren(el);
      return { ...page, selected: true };
    },
    select(el) {
      if (!el.matches("select")) return never(`${selector} is no <select>; click it, then click the option`);
      const options = [...el.options];
      const option = options.find((o) => o.value === text) ?? options.find((o) => squeeze(o.label) === squeeze(text));
      return option ? assign(el, option.value) : notYet(`there is no such option; there are: ${optionsOf(el)}`);
    },
  };

  if (location.protocol === "chrome-error:") return never("the page did not load; open an address that works");
  if (!/^https?:$/.test(location.protocol)) return never("no http or https page is open; start with open");
  let el;
  try {
    el = selector ? find() : body;
  } catch {
    return never(`${selector} is neither a CSS selector nor text=Label`);
  }
  if (!el) return notYet(`nothing matches ${selector}; take a snapshot to see the selectors`);
  if (selector && !visible(el)) return notYet(`${selector} is not visible`);
  if (["click", "fill", "type", "select"].includes(action) && el.matches(":disabled")) return notYet(`${selector} is disabled`);
  return actions[action](el);
}
