import { createRoot } from "react-dom/client";
import { leavesTheBox } from "../shared/keys";
import { App } from "./App";
import { act } from "./host";

const root = document.getElementById("root") as HTMLElement;
createRoot(root).render(<App isBoard={root.dataset.view === "board"} />);
void act("ready");

window.addEventListener("keydown", (event) => {
  const { target } = event;
  const isBox = target instanceof HTMLInputElement || target instanceof HTMLTextAreaElement;
  if (isBox && leavesTheBox(event)) target.blur();
});
