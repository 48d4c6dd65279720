require_relative "config/environment"
admin_login, other_login, password = ARGV
Redmine::DefaultData::Loader.load("en")
Setting.notified_events = []

admin, other = User.find_by!(login: "admin"), User.new
{admin => admin_login, other => other_login}.each do |user, login|
  user.update!(login: login, password: password, firstname: "Lantern", lastname: login.capitalize,
               mail: "#{login}@lantern.test", must_change_passwd: false)
end
User.current = admin
project = Project.create!(name: "Lantern", identifier: "lantern", description: "A reporting tool.")
[admin, other].zip(Role.givable) { |user, role| Member.create!(project: project, user: user, roles: [role]) }
version = project.versions.create!(name: "2.5", effective_date: "2025-06-01")

parts = ["Export", "Search", "Sign-in", "Dashboard", "Import"]
faults = ["is slow", "loses its filter", "needs a help page", "shows the wrong date", "fails on empty input"]
parts.product(faults).each_with_index do |(part, fault), index|
  issue = Issue.create!(
    project: project, tracker: project.trackers[index % 3], subject: "#{part} #{fault}", description: "Seen in 2.4.",
    author: index.even? ? admin : other, assigned_to: [admin, other, nil][index % 3],
    fixed_version: index < 10 ? version : nil, watcher_users: index % 4 == 0 ? [admin, other] : []
  ).reload
  next if index.odd?
  issue.init_journal(other, "It also happens on a fresh install.")
  issue.status = IssueStatus.find_by!(name: index % 6 == 4 ? "Closed" : "In Progress")
  issue.save!
end
TimeEntry.create!(issue: Issue.first, user: admin, author: admin, hours: 2, spent_on: "2025-03-03", activity: TimeEntryActivity.first)
page = WikiPage.new(wiki: project.reload.wiki, title: "Wiki")
page.save_with_content(WikiContent.new(text: "Releases are planned in version#1. Start with #1.", author: admin))
News.create!(project: project, author: admin, title: "Lantern 2.4 is out", description: "It adds the dashboard.")
