export const SignUpPage = () => (
  <form method="post" class="card narrow">
    <h1>Start your trial</h1>
    <p>All of Team, with no card.</p>
    <div class="row">
      <input name="name" required maxlength={60} placeholder="Your team's name" aria-label="Your team's name" />
      <button type="submit">Create the team</button>
    </div>
  </form>
);

export const ProjectsPage = ({ projects, room, reports }: { projects: string[]; room: boolean; reports: boolean }) => (
  <>
    <h1>Projects</h1>
    <section class="card">
      <ul>
        {projects.map((name) => (
          <li>{name}</li>
        ))}
      </ul>
      {room ? (
        <form method="post">
          <input name="name" required maxlength={60} placeholder="A new project" aria-label="A new project" />
          <button type="submit">Add</button>
        </form>
      ) : (
        <a href="/">Upgrade to add more projects</a>
      )}
    </section>
    <section class="card">
      <h2>Reports</h2>
      {reports ? <p>Projects so far: {projects.length}</p> : <a href="/">Upgrade to see reports</a>}
    </section>
  </>
);
