import type { Approval } from "../../shared/messages";
import { ApprovalCard } from "../ApprovalCard";

export function Inbox({ approvals }: { approvals: Approval[] }) {
  const [first] = approvals;
  if (!first) return null;
  return <ApprovalCard key={first.id} approval={first} more={approvals.length - 1} />;
}
