import type { Holders } from "@paidup/client";
import { seats } from "./format.js";
import { Post } from "./layout.js";

export function MembersPage({ holders, refused }: { holders: Holders; refused?: string }) {
  const { limit, used, items, next_cursor } = holders;
  return (
    <>
      <h1>Members</h1>
      <section class="card">
        <p>
          {used} invited{limit !== null && `, for ${seats(limit)}`}.{" "}
          {limit !== null && used > limit && "The newest are inactive until there is a seat for them. "}
          {limit !== null && used >= limit && <a href="/billing">Get more seats</a>}
        </p>
        {refused && (
          <p class="refusal" role="alert">
            {refused} was not invited, since no seat is free. Get more seats, or remove members to free one.
          </p>
        )}
        <form method="post" action="/members">
          <input
            type="email"
            name="email"
            value={refused}
            required
            maxlength={200}
            placeholder="Their email"
            aria-label="Their email"
          />
          <button type="submit">Invite</button>
        </form>
        <table>
          {items.map(({ id, label, active }) => (
            <tr>
              <td class="email">
                {label}
                <small>{active ? "Active" : "Inactive"}</small>
              </td>
              <td>
                <Post to={`/members/${encodeURIComponent(id)}/remove`} label="Remove" />
              </td>
            </tr>
          ))}
        </table>
        {next_cursor && <a href={`/members?cursor=${encodeURIComponent(next_cursor)}`}>More members</a>}
      </section>
    </>
  );
}
