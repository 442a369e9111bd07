package problem

// Code is a SQLSTATE, from PostgreSQL's list of error codes.
type Code string

// What is wrong with a statement or a value.
const (
	NotSupported      Code = "0A000"
	Cardinality       Code = "21000"
	TextTooLong       Code = "22001"
	OutOfRange        Code = "22003"
	InvalidDatetime   Code = "22007"
	DatetimeOverflow  Code = "22008"
	DivisionByZero    Code = "22012"
	InvalidSubstring  Code = "22011"
	IntervalOverflow  Code = "22015"
	InvalidPower      Code = "2201F"
	InvalidBucket     Code = "2201G"
	InvalidEscape     Code = "22025"
	AmbiguousFunction Code = "42725"
	InvalidArgument   Code = "22023"
	InvalidText       Code = "22P02"
	ReadOnly          Code = "25006"
	Syntax            Code = "42601"
	AmbiguousColumn   Code = "42702"
	UndefinedColumn   Code = "42703"
	UndefinedObject   Code = "42704"
	DuplicateObject   Code = "42710"
	Grouping          Code = "42803"
	TypeMismatch      Code = "42804"
	CannotCast        Code = "42846"
	UndefinedFunction Code = "42883"
	UndefinedTable    Code = "42P01"
	UndefinedParam    Code = "42P02"
	Collation         Code = "42P22"
	LimitExceeded     Code = "54000"
)

// What is wrong with Straum's own state.
const (
	Setup    Code = "55000"
	Timeout  Code = "57014"
	NotReady Code = "57P03"
	Internal Code = "XX000"
	Corrupt  Code = "XX001"
)
