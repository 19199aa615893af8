import { asRoute } from "./routes.js";
import { modelRow, numberRow, rule, switchRow, warning } from "./rows.js";

/** @import { MoaSettings, PageProps, Route } from "./types.js" */

/** The rows of the MoA submenu. @param {PageProps} page */
export function moaRows(page) {
  const { t, settings, save } = page;
  const moa = settings.moa ?? {};
  /** @param {MoaSettings} change */
  const update = (change) => save("moa", (latest) => ({ ...latest.moa, ...change }));
  const count = [2, 3, 4].find((n) => n === moa.candidateCount) ?? 3;
  /** @param {MoaSettings} from */
  const slotsOf = ({ candidates: saved }) => Array.from({ length: Math.max(count, saved?.length ?? 0) }, (_, i) => saved?.[i] ?? {});
  /** @param {number} i @param {Route} route */
  const saveCandidate = (i, route) => save("moa", (latest) => ({ ...latest.moa, candidates: slotsOf(latest.moa ?? {}).with(i, route) }));
  const candidates = slotsOf(moa).slice(0, count).map(asRoute);
  const judge = asRoute(moa.judge);

  return [
    moa.enabled && (!judge || candidates.includes(undefined)) && warning(t("moaIncomplete")),
    switchRow(t("moaEnabled"), moa.enabled === true, (enabled) => update({ enabled })),
    rule(),
    ...candidates.map((current, i) => modelRow(page, { title: `${t("candidate")} ${i + 1}`, current, save: (route) => saveCandidate(i, route) })),
    modelRow(page, { title: t("judge"), current: judge, save: (route) => update({ judge: route }) }),
    rule(),
    numberRow(t("candidateCount"), [2, 3, 4], count, (candidateCount) => update({ candidateCount })),
    numberRow(t("maxMoaSteps"), [1, 2, 3, 4, 5], moa.maxMoaSteps ?? 2, (maxMoaSteps) => update({ maxMoaSteps })),
    switchRow(t("peerCritique"), moa.peerCritique === true, (peerCritique) => update({ peerCritique })),
  ];
}
