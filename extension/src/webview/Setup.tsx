// The models for Plan and Act.

import { useCallback, useEffect, useState } from "react";
import type { Mode, Providers, Route } from "../shared/protocol";
import { Busy, Button } from "./controls";
import { act, call, report, update } from "./host";
import { type Choice, RouteForm } from "./RouteForm";

export function Setup() {
  const [setup, setSetup] = useState<Providers>();
  const refresh = useCallback(() => call("providers").then(setSetup, report), []);
  useEffect(() => void refresh(), [refresh]);
  return setup ? <Form setup={setup} refresh={refresh} /> : <Busy>Loading</Busy>;
}

function routeOf(setup: Providers, mode: Mode): Route {
  const { provider, model, baseUrl, thinking } = setup[mode];
  return { provider: provider ?? setup.providers[0]?.id ?? null, model, baseUrl, thinking };
}

function Form({ setup, refresh }: { setup: Providers; refresh(): void }) {
  const [forAct, setForAct] = useState<Choice>({ route: routeOf(setup, "act"), key: "" });
  const [forPlan, setForPlan] = useState<Choice>({ route: routeOf(setup, "plan"), key: "" });
  const [differs, setDiffers] = useState(JSON.stringify(forAct) !== JSON.stringify(forPlan));

  async function save() {
    update(() => ({ error: "" }));
    const choices: [Mode, Choice][] = [
      ["act", forAct],
      ["plan", differs ? forPlan : forAct],
    ];
    for (const [mode, { route, key }] of choices) {
      if (key && route.provider) await call("setKey", route.provider, route.baseUrl, key);
      await call("setRoute", mode, route);
    }
    const saved = await call("providers");
    const problem = saved.act.problem ?? saved.plan.problem;
    if (problem) throw new Error(problem);
    await act("show", "chat");
  }

  const shared = { providers: setup.providers, refresh };
  return (
    <>
      <RouteForm
        title={differs ? "Act" : "Plan and Act"}
        choice={forAct}
        onChange={setForAct}
        {...shared}
      />
      <label className="row">
        <input type="checkbox" checked={differs} onChange={() => setDiffers(!differs)} />
        Use another model for Plan
      </label>
      {differs && <RouteForm title="Plan" choice={forPlan} onChange={setForPlan} {...shared} />}
      <Button className="primary" onClick={() => save().catch(report)}>
        Save
      </Button>
    </>
  );
}
