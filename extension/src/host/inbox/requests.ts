// The protocol's side of the inbox.

import type { RequestPermissionRequest, RequestPermissionResponse } from "@agentclientprotocol/sdk";
import type { Lane } from "../../shared/lanes";
import type { Reviews } from "../reviews";
import { askedPermission } from "./asked";

export async function askPermission(
  reviews: Reviews,
  request: RequestPermissionRequest,
  signal: AbortSignal,
): Promise<RequestPermissionResponse> {
  const reply = await reviews.ask(askedPermission(request), signal);
  if (!reply) return { outcome: { outcome: "cancelled" } };
  const lumi = { feedback: reply.words, amended: reply.amended };
  return { outcome: { outcome: "selected", optionId: reply.choice }, _meta: { lumi } };
}

export function hearOfQuestions(reviews: Reviews, method: string, params: unknown): void {
  if (method === "_lumi/withdrawn") {
    const { toolCallId, reason } = params as { toolCallId: string; reason: string };
    reviews.withdraw(toolCallId, reason);
  }
  if (method === "_lumi/lanes") {
    const { sessionId, lanes } = params as { sessionId: string; lanes: Lane[] };
    reviews.noteLanes(sessionId, lanes);
  }
}
