// A plan that awaits its answer.

import { useRef } from "react";
import type { Plan } from "../shared/standing";
import { Button, submits } from "./controls";
import { act, update, useStore } from "./host";

const setFeedback = (planFeedback: string) => update(() => ({ planFeedback }));

export function PlanCard({ plan }: { plan: Plan }) {
  const feedback = useStore("planFeedback");
  const box = useRef<HTMLTextAreaElement>(null);

  async function answer(isApproved: boolean) {
    if (!isApproved && !feedback.trim()) return box.current?.focus();
    setFeedback("");
    if (!(await act("answerPlan", isApproved, feedback.trim()))) setFeedback(feedback);
  }

  return (
    <section className="plan-card stack" aria-label="Approval" aria-live="polite">
      <strong>{plan.title}</strong>
      <textarea
        ref={box}
        rows={2}
        aria-label="Feedback"
        placeholder="What should change? Enter keeps planning"
        value={feedback}
        onChange={(event) => setFeedback(event.target.value)}
        onKeyDown={(event) => submits(event) && answer(false)}
      />
      <div className="buttons">
        <Button className="primary" onClick={({ detail }) => detail < 2 && answer(true)}>
          {plan.options.yes}
        </Button>
        <Button onClick={() => answer(false)}>{plan.options.no}</Button>
      </div>
    </section>
  );
}
