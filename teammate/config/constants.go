package config

// The values of the settings that take one of a few words.
const (
	ActionsTools     = "tools"     // the model calls tools
	ActionsSchema    = "schema"    // the model answers in constrained JSON
	APIAnthropic     = "anthropic" // a host speaks Anthropic's Messages
	APIChat          = "openai"    // a host speaks OpenAI's chat completions
	APIOllama        = "ollama"    // a host speaks Ollama's own API
	APIResponses     = "responses" // a host speaks OpenAI's Responses
	AtLanding        = "landing"   // a check runs only at landing
	LandBranch       = "branch"    // approved work is left on a branch of its own
	ProtocolACP      = "acp"       // the agent speaks the Agent Client Protocol
	ProtocolStdin    = "stdin"     // the agent reads its brief, and exits
	SandboxAuto      = "auto"      // commands are confined
	SandboxOff       = "off"       // commands are not confined
	SandboxRequire   = "require"   // so are the user's own checks on files that they submit in place
	SubjectSummary   = "summary"   // a commit's subject is the first line of its author's summary
	ShareTranscripts = "share"     // transcripts travel with the record
)

// Planner is the role of the lead.
const Planner = "planner"

// Limit is the name of a limit, as team.yaml spells it.
type Limit string

// The limits that a message can name.
const (
	LimitCommandOutput Limit = "limits.command.output" // bytes from one command
	LimitFlowSteps     Limit = "limits.flow.steps"     // steps of a flow's script
	LimitFlowTasks     Limit = "limits.flow.tasks"     // tasks of one flow or plan
	LimitMailReplies   Limit = "limits.mail.replies"   // messages in a chain of replies
	LimitModelSilence  Limit = "limits.model.silence"  // time with no output from a model
	LimitRunCost       Limit = "limits.run.cost"       // dollars in a run
	LimitRunDepth      Limit = "limits.run.depth"      // tasks between an added one and the user's
	LimitRunReplans    Limit = "limits.run.replans"    // new plans for one goal
	LimitRunRestarts   Limit = "limits.run.restarts"   // deaths of one teammate
	LimitRunTasks      Limit = "limits.run.tasks"      // tasks that teammates add in a run
	LimitRunTime       Limit = "limits.run.time"       // the length of a run
	LimitRunTokens     Limit = "limits.run.tokens"     // tokens in a run
	LimitTaskAttempts  Limit = "limits.task.attempts"  // attempts, or reviews with no verdict, on a task
	LimitTaskCost      Limit = "limits.task.cost"      // dollars on a task
	LimitTaskTokens    Limit = "limits.task.tokens"    // tokens on a task
	LimitTaskTurns     Limit = "limits.task.turns"     // calls to the model in an attempt
)
