// LUMI's two kinds of request for the person's answer, in one shape. No I/O happens here.

import type { RequestPermissionRequest } from "@agentclientprotocol/sdk";
import { z } from "zod";
import type { ProposedFile, Subject } from "../../shared/inbox";
import { type Choice, marksOf } from "../../shared/protocol";
import { textOf } from "../../shared/transcript";
import { keyOf, keyOfMerge } from "./notebook";

export type FileTexts = ProposedFile & { oldText: string; newText: string };

export interface Asked {
  callId: string;
  /** Of what is typed into it. */
  key: string;
  subject: Subject;
  files: FileTexts[];
}

export const LaneQuestion = z.object({
  sessionId: z.string(),
  toolCallId: z.string(),
  lane: z.string(),
  question: z.string(),
  options: z.array(z.string()),
});

export function askedInWords(request: z.infer<typeof LaneQuestion>): Asked {
  const { sessionId, toolCallId, lane, question, options } = request;
  const title = `Lane ${lane} asks: ${question}`;
  return {
    callId: toolCallId,
    key: keyOf(sessionId, lane, question),
    subject: { title, kind: "question", lane, text: question, options: [], answers: options },
    files: [],
  };
}

export function askedPermission({ sessionId, toolCall, options }: RequestPermissionRequest): Asked {
  const { kind, lane, review, files = [] } = marksOf(toolCall);
  const content = toolCall.content ?? [];
  const diffs = content.filter((part) => part.type === "diff");
  const diffOf = (path: string) => diffs.find((diff) => diff.path === path);
  const subject: Subject = {
    title: toolCall.title ?? "",
    kind: kind ?? toolCall.kind ?? "other",
    lane,
    text: textOf(review ? content.slice(0, -1) : content), // the last part is the review as text
    options: options.map(({ optionId, name }) => ({ id: optionId as Choice, name })),
    answers: [],
    review,
  };
  const about = files.length > 0 ? files.map(({ path }) => path) : subject.text;
  return {
    callId: toolCall.toolCallId,
    key: review && lane ? keyOfMerge(sessionId, lane) : keyOf(sessionId, lane, about),
    subject,
    files: files.flatMap((file) => {
      const diff = diffOf(file.path);
      const oldText = diffOf(file.source ?? file.path)?.oldText ?? "";
      return diff ? [{ ...file, oldText, newText: diff.newText }] : [];
    }),
  };
}
