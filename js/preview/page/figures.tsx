export function Figures({ byName }: { byName: Record<string, string> }) {
  return (
    <dl>
      {Object.entries(byName).map(([name, figure]) => (
        <div key={name} class="field">
          <dt>{name}</dt>
          <dd>{figure}</dd>
        </div>
      ))}
    </dl>
  );
}
