import type { State } from "../shared/messages";
import { Board } from "./board/Board";
import { Chat } from "./Chat";
import { Busy, Icon, IconButton } from "./controls";
import { History } from "./History";
import { act, update, useStore } from "./host";
import { ProjectPage } from "./project/ProjectPage";
import { Setup } from "./Setup";
import { Startup } from "./Startup";

const PAGES = {
  history: { title: "History", Content: History },
  project: { title: "Project", Content: ProjectPage },
  providers: { title: "Models", Content: Setup },
};

export function App({ isBoard }: { isBoard: boolean }) {
  const state = useStore("state");
  const error = useStore("error");
  return (
    <>
      {error && (
        <div className="banner error" role="alert">
          <Icon name="error" />
          <span className="grow">{error}</span>
          <IconButton icon="close" label="Dismiss" onClick={() => update(() => ({ error: "" }))} />
        </div>
      )}
      {state ? <Page state={state} isBoard={isBoard} /> : <Busy>Starting</Busy>}
    </>
  );
}

function Page({ state, isBoard }: { state: State; isBoard: boolean }) {
  if (state.phase !== "ready") return <Startup phase={state.phase} problem={state.problem} />;
  if (isBoard) return <Board key={state.task.epoch} state={state} />;
  if (state.page === "chat") return <Chat state={state} />;
  const { title, Content } = PAGES[state.page];
  return (
    <main className="page">
      <header className="row">
        <IconButton
          icon="arrow-left"
          label="Back to the chat"
          onClick={() => act("show", "chat")}
        />
        <h2>{title}</h2>
      </header>
      <Content />
    </main>
  );
}
