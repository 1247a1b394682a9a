import { createRoot } from "react-dom/client";
import { App } from "./App";
import { act } from "./host";

createRoot(document.getElementById("root") as HTMLElement).render(<App />);
void act("ready");
