import { useEffect, useState } from "react";

const STEADY_MS = 600;

/** False for a moment after `stamp` changes: a key or a click that soon was meant for the last. */
export function useSteady(stamp: string): boolean {
  const [steady, setSteady] = useState<string>();
  useEffect(() => {
    const timer = setTimeout(() => setSteady(stamp), STEADY_MS);
    return () => {
      clearTimeout(timer);
      setSteady(undefined);
    };
  }, [stamp]);
  return steady === stamp;
}
