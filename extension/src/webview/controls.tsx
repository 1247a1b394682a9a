// The small parts that every page uses.

import { type ComponentProps, type KeyboardEvent, type ReactNode, useState } from "react";

export function Icon({ name }: { name: string }) {
  const spin = name === "loading" ? " codicon-modifier-spin" : "";
  return <span className={`codicon codicon-${name}${spin}`} aria-hidden />;
}

export function Button(props: ComponentProps<"button">) {
  return <button type="button" {...props} />;
}

export function IconButton({
  icon,
  label,
  ...rest
}: { icon: string; label: string } & ComponentProps<"button">) {
  return (
    <Button className="icon" title={label} aria-label={label} {...rest}>
      <Icon name={icon} />
    </Button>
  );
}

interface ToggleProps {
  label: string;
  isOn: boolean;
  onChange(isOn: boolean): void;
  children?: ReactNode;
}

export function Toggle({ label, isOn, onChange, children }: ToggleProps) {
  return (
    <Button
      className="toggle row"
      role="switch"
      title={label}
      aria-label={label}
      aria-checked={isOn}
      onClick={() => onChange(!isOn)}
    >
      {children}
    </Button>
  );
}

export function Busy({ children }: { children: ReactNode }) {
  return (
    <p className="row muted" role="status">
      <Icon name="loading" /> {children}
    </p>
  );
}

interface FoldProps {
  summary: ReactNode;
  children: ReactNode;
  className?: string;
  startsOpen?: boolean;
}

/** What is folded away is not rendered. */
export function Fold({ summary, children, className, startsOpen = false }: FoldProps) {
  const [isOpen, setOpen] = useState(startsOpen);
  return (
    <div className={className}>
      <Button className="fold row" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
        <Icon name={isOpen ? "chevron-down" : "chevron-right"} />
        {summary}
      </Button>
      {isOpen && <div className="folded">{children}</div>}
    </div>
  );
}

/** Enter submits, unless it is for a new line or an input method. */
export function submits(event: KeyboardEvent): boolean {
  const does = event.key === "Enter" && !event.shiftKey && !event.nativeEvent.isComposing;
  if (does) event.preventDefault();
  return does;
}
