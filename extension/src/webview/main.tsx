import { createRoot } from "react-dom/client";
import { App } from "./App";
import { act } from "./host";

const root = document.getElementById("root") as HTMLElement;
createRoot(root).render(<App isBoard={root.dataset.view === "board"} />);
void act("ready");
