// Text from models and tools. It is never HTML, loads nothing, and links only to the web.

import { memo, type ReactNode } from "react";
import ReactMarkdown, { type Components } from "react-markdown";
import highlight from "rehype-highlight";
import gfm from "remark-gfm";
import { isWebLink } from "../shared/format";

function Link({ href = "", children }: { href?: string; children?: ReactNode }) {
  if (!isWebLink(href)) return <span>{children}</span>;
  return (
    <a href={href} title={href}>
      {children}
    </a>
  );
}

const components: Components = {
  a: Link,
  img: ({ src, alt }) => <Link href={src}>[Image: {alt || src}]</Link>,
};

// Setting up the grammars costs more than a message does, so it is done once.
const highlighter = highlight();
const rehypePlugins = [() => highlighter];

export const Markdown = memo(({ text }: { text: string }) => (
  <div className="markdown">
    <ReactMarkdown remarkPlugins={[gfm]} rehypePlugins={rehypePlugins} components={components}>
      {text}
    </ReactMarkdown>
  </div>
));
