import { asRoute } from "./routes.js";
import { modelRow, numberRow, rule, switchRow, warning } from "./rows.js";

/** @import { MoaSettings, PageProps } from "./types.js" */

/** The rows of the MoA submenu. @param {PageProps} page */
export function moaRows(page) {
  const { t, settings, save } = page;
  const moa = settings.moa ?? {};
  /** @param {MoaSettings} change */
  const update = (change) => save("moa", { ...moa, ...change });
  const count = [2, 3, 4].find((n) => n === moa.candidateCount) ?? 3;
  const saved = Array.isArray(moa.candidates) ? moa.candidates : [];
  const slots = Array.from({ length: Math.max(count, saved.length) }, (_, i) => saved[i] ?? {});
  const candidates = slots.slice(0, count).map(asRoute);
  const judge = asRoute(moa.judge);

  return [
    switchRow(t("moaEnabled"), moa.enabled === true, (enabled) => update({ enabled })),
    numberRow(t("candidateCount"), [2, 3, 4], count, (candidateCount) => update({ candidateCount })),
    rule(),
    ...candidates.map((current, i) =>
      modelRow(page, { title: `${t("candidate")} ${i + 1}`, current, save: (route) => update({ candidates: slots.with(i, route) }) }),
    ),
    modelRow(page, { title: t("judge"), current: judge, save: (route) => update({ judge: route }) }),
    rule(),
    switchRow(t("peerCritique"), moa.peerCritique === true, (peerCritique) => update({ peerCritique })),
    numberRow(t("maxMoaSteps"), [1, 2, 3, 4, 5], moa.maxMoaSteps ?? 2, (maxMoaSteps) => update({ maxMoaSteps })),
    moa.enabled && (!judge || candidates.includes(undefined)) && warning(t("moaIncomplete")),
  ];
}
