// The tasks of every root folder.

import * as vscode from "vscode";
import type { Listed } from "../shared/messages";
import { marksOf } from "../shared/protocol";
import { folders } from "./folders";
import type { Lumi } from "./lumi";

export async function listTasks(lumi: Lumi, query: string): Promise<Listed[]> {
  const lists = await Promise.all(
    folders().map((cwd) =>
      lumi.backend.agent.request("session/list", { cwd, _meta: { lumi: { query } } }),
    ),
  );
  return lists
    .flatMap(({ sessions }) => sessions)
    .map((session) => {
      const { status = "", favourite = false, cost = null } = marksOf(session);
      const { sessionId: id, cwd, title, updatedAt } = session;
      return { id, cwd, title: title ?? id, updatedAt: updatedAt ?? "", status, favourite, cost };
    })
    .sort((one, other) => other.updatedAt.localeCompare(one.updatedAt));
}

export async function deleteTask(lumi: Lumi, task: Listed): Promise<void> {
  const detail = `${task.title}\n\nIts checkpoints and unmerged work go with it. Your files stay.`;
  if (
    !(await vscode.window.showWarningMessage(
      "Delete this task?",
      { modal: true, detail },
      "Delete",
    ))
  )
    return;
  await lumi.backend.agent.request("session/delete", { sessionId: task.id });
  if (task.id === lumi.task.id) {
    await lumi.open();
    lumi.show("history");
  }
}
