/** Paidup's amounts are in minor units, and a currency decides how many of those make one. */
export function money(amount: number, currency: string): string {
  const format = new Intl.NumberFormat("en", { style: "currency", currency });
  return format.format(amount / 10 ** (format.resolvedOptions().maximumFractionDigits ?? 0));
}

export const day = (time: string): string =>
  new Date(time).toLocaleDateString("en-GB", { dateStyle: "long", timeZone: "UTC" });

export const seats = (n: number): string => (n === 1 ? "1 seat" : `${n} seats`);

export function per({ interval, interval_count = 1 }: { interval: string | null; interval_count?: number }): string {
  if (interval === "once") return "once";
  return interval_count > 1 ? `every ${interval_count} ${interval}s` : `a ${interval}`;
}
